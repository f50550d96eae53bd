#pragma once

// Steps that stop a job where the rows of several securities would count as one's.

#include <string>
#include <string_view>

#include "quern/dataset.h"

namespace quern::stocks::detail {

/// The way out for files of one name.
std::string by_folder();

/// One of a column of texts, for a message.
std::string shown_text(const Column& column, std::size_t row);

/// `rows`, and a stop if two files of one stem cover the same times. If the user expects repeats,
/// files that are named like a ticker may.
Dataset expecting_files_apart(const Dataset& rows, const std::string& time, bool expects_repeats);

/// `rows`, and a stop if one `symbol` stands for several values of the column `key`.
Dataset expecting_one_security(const Dataset& rows, const std::string& symbol,
                               const std::string& key);

/// For an `input` with no column of symbols: `rows`, and a stop if another column tells securities
/// apart within a file. It goes by the column's name, or by the first rows' `price` if there is
/// one. Collective.
Dataset expecting_one_security_a_file(const Dataset& rows, const Dataset& input,
                                      const std::string& time, const std::string& price);

}  // namespace quern::stocks::detail
