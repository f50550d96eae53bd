#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "columns/rows.h"

namespace quern::detail::parquet {

/// The values of a column that are not null, as its distinct ones or as they come.
template <class Value>
struct Coded {
  std::vector<Value> values;
  /// Empty unless a dictionary pays.
  RowList codes;
};

/// The bits of a column of any type but text.
void code_words(std::span<const Batch> pieces, std::size_t column, Coded<std::uint64_t>& out);
/// The texts refer to the pieces.
void code_texts(std::span<const Batch> pieces, std::size_t column, Coded<std::string_view>& out);

}  // namespace quern::detail::parquet
