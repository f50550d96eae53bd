// Chooses what of a large result to draw. The functions are collective.
#pragma once

#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern::catalog {

/// The rows of one symbol.
struct Panel {
  std::string symbol;
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Chosen {
  Dataset rows;
  std::string note;
  std::size_t longest = 0;  ///< the most rows of one symbol
};

/// Up to `most` symbols of `result`: those for which the aggregate `merit` is greatest, as `why`
/// tells the user.
Chosen choose_symbols(const Dataset& result, std::size_t most,
                      const std::string& merit = "count(*)", const std::string& why = "most rows");

/// Of rows that are sorted by their first column, the symbol.
std::vector<Panel> panels_of(const Batch& rows);

/// Adds a clause to a note.
void add_to_note(std::string& note, const std::string& clause);

/// A number for gnuplot, or "null".
std::string number_at(const Column& column, std::size_t row);

}  // namespace quern::catalog
