#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace quern::detail {

/// A length of time. One member is positive and the other is zero: months differ in length.
struct Period {
  std::int64_t nanos = 0;
  std::int64_t months = 0;
};

/// A positive whole count and then ns, us, ms, s, m, h, d, w, mo or y, as in "5m". A day is 24
/// hours. Empty for any other text, and for a period that does not fit its member.
std::optional<Period> parse_period(std::string_view text);

}  // namespace quern::detail
