#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "columns/calendar.h"
#include "columns/names.h"

namespace quern::detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Consumes text from the left. After a mismatch, what it returns means nothing.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }
  bool matches() const { return matches_; }
  bool matched_all() const { return matches_ && rest_.empty(); }
  void expect(bool condition) { matches_ = matches_ && condition; }

  bool skip(char c) {
    const bool found = rest_.starts_with(c);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// In any case.
  bool skip(std::string_view word) {
    const bool found = equal_ignoring_case(rest_.substr(0, word.size()), word);
    rest_.remove_prefix(found ? word.size() : 0);
    return found;
  }

  /// The next character if it is one of `set`, else 0.
  char one_of(std::string_view set) {
    const auto* const found = std::ranges::find_if(set, [this](char c) { return skip(c); });
    return found == set.end() ? '\0' : *found;
  }

  /// The next of `words`, else empty text.
  std::string_view any_of(std::initializer_list<std::string_view> words) {
    const auto* const found = std::ranges::find_if(words, [this](auto word) { return skip(word); });
    return found == words.end() ? std::string_view() : *found;
  }

  std::string_view digits() { return take_while(is_digit); }
  std::string_view letters() {
    return take_while([](char c) { return lower(c) >= 'a' && lower(c) <= 'z'; });
  }

  std::uint32_t number(std::size_t least_digits, std::size_t most_digits) {
    std::uint32_t value = 0;
    std::size_t count = 0;
    for (; count < std::min(most_digits, rest_.size()) && is_digit(rest_[count]); ++count) {
      value = value * 10 + static_cast<std::uint32_t>(rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    expect(count >= least_digits);
    return value;
  }

  /// 1 to 9 decimals of a second, as nanoseconds.
  std::int64_t fraction() {
    const std::size_t before = rest_.size();
    std::int64_t nanos = number(1, 9);
    for (std::size_t count = before - rest_.size(); count < 9; ++count) {
      nanos *= 10;
    }
    return nanos;
  }

  /// H:mm, H:mm:ss or that with decimals, as nanoseconds.
  std::int64_t time_of_day() {
    const std::int64_t hour = number(1, 2);
    expect(skip(':'));
    const std::int64_t minute = number(2, 2);
    const bool has_seconds = skip(':');
    const std::int64_t second = has_seconds ? number(2, 2) : 0;
    return clock(hour, minute, second) + (has_seconds && one_of(".,") != '\0' ? fraction() : 0);
  }

  std::int64_t clock(std::int64_t hour, std::int64_t minute, std::int64_t second) {
    expect(hour < 24 && minute < 60 && second < 60);
    return hour * nanos_per_hour + minute * nanos_per_minute + second * nanos_per_second;
  }

  /// Z, or a sign and hh, hhmm or hh:mm, as nanoseconds.
  std::int64_t zone_offset() {
    if (skip('Z')) {
      return 0;
    }
    const char sign = one_of("+-");
    const std::int64_t hours = number(2, 2);
    const std::int64_t minutes = skip(':') || !at_end() ? number(2, 2) : 0;
    expect(sign != '\0');
    return clock(hours, minutes, 0) * (sign == '-' ? -1 : 1);
  }

 private:
  template <class Predicate>
  std::string_view take_while(Predicate belongs) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool matches_ = true;
};

}  // namespace quern::detail
