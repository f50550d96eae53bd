#pragma once

// What a column's name tells about its values, and which names are the same column.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::detail {

/// Such a column is text whatever it holds: 0700, 600000, NA and TRUE are all tickers.
bool is_named_like_symbol(std::string_view name);
bool is_named_like_key(std::string_view name);
bool is_named_like_volume(std::string_view name);
bool is_named_like_date(std::string_view name);
bool is_named_like_time(std::string_view name);

/// For each of `wanted`, the index of the same name among `names`: exactly, else ignoring case.
/// Equal names pair up in order.
std::vector<std::optional<std::uint32_t>> match_names(const std::vector<std::string>& wanted,
                                                      const std::vector<std::string>& names);

/// With _2, _3 and so on after the repeats of a name, as other programs keep only one of those.
std::vector<std::string> distinct_names(std::vector<std::string> names);

}  // namespace quern::detail
