// An as-of join sorts the rows of both sides in one order, in which a left row's match is the last
// right row before it. Such mixed rows hold the keys, the time, a number that breaks ties, and then
// slots for the other columns. The sides share the slots, so a row is only as wide as the wider
// side.
#pragma once

#include <array>
#include <optional>

#include "columns/order.h"
#include "columns/rows.h"

namespace quern::detail {

struct AsofRule {
  bool is_strict = false;
  std::optional<std::uint64_t> tolerance = {};  ///< in the units of the time
  bool takes_first = false;                     ///< of tied right rows
  bool counts_unmatched = true;
};

class AsofRows {
 public:
  struct Side {
    std::vector<Type> types;
    std::vector<std::size_t> keys;  ///< the last is the time
    std::vector<bool> wanted;
  };

  AsofRows(Side left, Side right, AsofRule rule);

  SortKeys sort_keys() const { return leading_keys(time_ + 2); }

  /// One side's rows as mixed rows. They end with a column of their numbers.
  Batch mix(const Batch& rows, bool is_right) const;

  /// The left and the right ones among some mixed rows, in the same order.
  std::array<std::vector<Piece>, 2> sides_of(std::vector<Piece> mixed) const;

  /// Each left row beside its match. Both sides are sorted, and the right may begin with the last
  /// row that precedes them all. Adds the rows with no match to `unmatched`.
  Batch match(const Batch& left, const Batch& right, std::size_t& unmatched) const;

  /// With the columns of mixed rows.
  Batch no_rows() const;

 private:
  void assign_slots(std::size_t side);
  bool is_right(std::int64_t number) const { return (number < 0) != rule_.is_strict; }
  RowList find_matches(const Batch& left, const Batch& right) const;

  std::array<Side, 2> sides_;
  AsofRule rule_;
  std::size_t time_;
  std::vector<Type> types_;                        // of the mixed rows
  std::array<std::vector<std::size_t>, 2> slots_;  // by side and wanted column
};

}  // namespace quern::detail
