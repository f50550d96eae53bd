#include <algorithm>
#include <bit>
#include <optional>

#include "columns/calendar.h"
#include "kernels/convert.h"

namespace quern::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "the kernels read text as words");

constexpr std::size_t most_characters = 16;

struct Digits {
  std::int64_t value = 0;
  std::int64_t scale = 0;  // 10 to the digits after the point; 0 with no point
};

std::optional<Digits> read_digits(std::string_view text, char mark = '.') {
  if (text.empty() || text.size() > most_characters || text == std::string_view(&mark, 1)) {
    return std::nullopt;
  }
  Digits digits;
  for (const char c : text) {
    if (c >= '0' && c <= '9') {
      digits.value = digits.value * 10 + (c - '0');
      digits.scale *= 10;
    } else if (c == mark && digits.scale == 0) {
      digits.scale = 1;
    } else {
      return std::nullopt;
    }
  }
  return digits;
}

std::optional<std::int64_t> read_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') {
    return std::nullopt;
  }
  const auto part = [text](std::size_t begin, std::size_t length) {
    const auto digits = read_digits(text.substr(begin, length));
    return digits && digits->scale == 0 ? static_cast<std::uint32_t>(digits->value) : 0;
  };
  const CivilDate date{part(0, 4), part(5, 2), part(8, 2)};
  return exists(date) ? std::optional(to_days(date)) : std::nullopt;
}

std::optional<std::int64_t> read_time(std::string_view text) {
  if (text.size() < 8 || text.size() == 9 || text.size() > 18 || text[2] != ':' || text[5] != ':' ||
      (text.size() > 8 && text[8] != '.')) {
    return std::nullopt;
  }
  std::string fraction(text.substr(std::min<std::size_t>(text.size(), 9)));
  fraction.resize(9, '0');
  std::int64_t total = 0;
  for (const auto& [part, range] : {std::pair(text.substr(0, 2), std::int64_t{24}),
                                    {text.substr(3, 2), 60},
                                    {text.substr(6, 2), 60},
                                    {fraction, nanos_per_second}}) {
    const auto digits = read_digits(part);
    if (!digits || digits->scale != 0 || digits->value >= range) {
      return std::nullopt;
    }
    total = total * range + digits->value;
  }
  return total;
}

}  // namespace

void scalar::convert_decimals(const Fields& fields, std::size_t first, double* out,
                              RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    const bool negative = fields[i].starts_with('-');
    if (const auto digits = read_digits(fields[i].substr(negative ? 1 : 0), fields.decimal_mark);
        digits && digits->value < std::int64_t{1} << 53) {
      // Both numbers are exact, so only the division rounds.
      const double value = static_cast<double>(digits->value) /
                           static_cast<double>(std::max<std::int64_t>(digits->scale, 1));
      out[i] = negative ? -value : value;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_integers(const Fields& fields, std::size_t first, std::int64_t* out,
                              RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    const bool negative = fields[i].starts_with('-');
    const std::string_view text = fields[i].substr(negative ? 1 : 0);
    const auto digits = read_digits(text);
    if (digits && digits->scale == 0 && (text.size() == 1 || text[0] != '0')) {
      out[i] = negative ? -digits->value : digits->value;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_dates(const Fields& fields, std::size_t first, std::int64_t* out,
                           RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    if (const auto days = read_date(fields[i])) {
      out[i] = *days;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

void scalar::convert_times(const Fields& fields, std::size_t first, std::int64_t* out,
                           RowList& declined) {
  for (std::size_t i = first; i < fields.count; ++i) {
    if (const auto nanos = read_time(fields[i])) {
      out[i] = *nanos;
    } else {
      declined.push_back(static_cast<std::uint32_t>(i));
    }
  }
}

}  // namespace quern::detail
