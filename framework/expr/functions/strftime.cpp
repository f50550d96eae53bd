// strftime and strptime, whose patterns are C's with DuckDB's additions.

#include <absl/time/time.h>

#include <algorithm>
#include <array>

#include "columns/calendar.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

struct Directive {
  std::string_view letters;   ///< after the %
  std::string_view to_write;  ///< for Abseil
  /// As a TimePattern: by itself, and where digits touch it. Empty if it cannot be read.
  std::string_view to_read = {};
  std::string_view to_read_fixed = {};
};

constexpr auto directives = std::to_array<Directive>({
    {"Y", "%E4Y", "yyyy", "yyyy"},
    {"y", "%y", "yy", "yy"},
    {"m", "%m", "M", "MM"},
    {"-m", "%-m", "M", "MM"},
    {"d", "%d", "d", "dd"},
    {"-d", "%-d", "d", "dd"},
    {"H", "%H", "H", "HH"},
    {"-H", "%-H", "H", "HH"},
    {"I", "%I", "h", "hh"},
    {"-I", "%-I", "h", "hh"},
    {"M", "%M", "m", "mm"},
    {"-M", "%-M", "m", "mm"},
    {"S", "%S", "s", "ss"},
    {"-S", "%-S", "s", "ss"},
    {"b", "%b", "MMM", "MMM"},
    {"B", "%B", "MMMM", "MMMM"},
    {"p", "%p", "a", "a"},
    {"z", "+00", "X", "X"},
    {"g", "%E3f", "SSS", "SSS"},
    {"f", "%E6f", "SSSSSS", "SSSSSS"},
    {"n", "%E9f", "SSSSSSSSS", "SSSSSSSSS"},
    {"F", "%E4Y-%m-%d", "yyyy-MM-dd", "yyyy-MM-dd"},
    {"x", "%E4Y-%m-%d", "yyyy-MM-dd", "yyyy-MM-dd"},
    {"T", "%H:%M:%S", "HH:mm:ss", "HH:mm:ss"},
    {"X", "%H:%M:%S", "HH:mm:ss", "HH:mm:ss"},
    {"c", "%E4Y-%m-%d %H:%M:%S", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss"},
    {"a", "%a"},
    {"A", "%A"},
    {"j", "%j"},
    {"u", "%u"},
    {"w", "%w"},
    {"U", "%U"},
    {"W", "%W"},
    {"V", "%V"},
    {"G", "%G"},
    {"%", "%%", "%", "%"},
});

/// A directive, or else text that stands for itself.
struct PatternPart {
  const Directive* directive;
  std::string_view text;
};

std::vector<PatternPart> parts_of_pattern(Call& call) {
  std::vector<PatternPart> parts;
  for (std::string_view rest = call.constant(1, Type::Text).text(0); !rest.empty();) {
    if (rest[0] != '%') {
      parts.push_back({nullptr, rest.substr(0, rest.find('%'))});
    } else {
      const auto* const found = std::ranges::find_if(directives, [&](const Directive& each) {
        return rest.substr(1).starts_with(each.letters);
      });
      if (found == directives.end()) {
        call.fail_at(1, "the pattern has no known letter at " + in_quotes(rest));
      }
      parts.push_back({found, rest.substr(0, 1 + found->letters.size())});
    }
    rest.remove_prefix(parts.back().text.size());
  }
  return parts;
}

ExprPtr define_strftime(Call& call) {
  call.expect_count(2);
  const Type type = call.convert_to_temporal(0);
  std::string pattern;
  for (const PatternPart& part : parts_of_pattern(call)) {
    const std::string_view letters = part.directive != nullptr ? part.directive->letters : "%";
    if (type == Type::Time && letters.find_first_of("HIMSpgfnTX%") == std::string_view::npos) {
      call.fail_at(1, "a time of day has no year, month or day to write");
    }
    if (part.text.find('\0') != std::string_view::npos) {
      call.fail_at(1, "the pattern holds a zero byte");
    }
    pattern += part.directive != nullptr ? part.directive->to_write : part.text;
  }
  call.keep(1);
  return call.make(Type::Text, [pattern, type](const Batch& in, Faults&) {
    std::string text;
    return tabulate_text(in.rows(), [&, values = in[0].ints()](std::size_t row) {
      if (row == 0 || values[row] != values[row - 1]) {
        const absl::Time time = type == Type::Date ? absl::FromUnixSeconds(values[row] * 86'400)
                                                   : absl::FromUnixNanos(values[row]);
        text = absl::FormatTime(pattern, time, absl::UTCTimeZone());
      }
      return std::string_view(text);
    });
  });
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    pattern.append(c == '\'' ? 2 : 1, c);
  }
  const bool has_letters =
      std::ranges::any_of(text, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
  return has_letters ? "'" + pattern + "'" : pattern;
}

TimePattern pattern_to_read(Call& call) {
  constexpr std::uint32_t first_year = 1969;
  const std::vector<PatternPart> parts = parts_of_pattern(call);
  const auto is_directive = [&](std::size_t i) {
    return i < parts.size() && parts[i].directive != nullptr;
  };
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Directive* directive = parts[i].directive;
    if (directive != nullptr && directive->to_read.empty()) {
      call.fail_at(1, "strptime cannot read " + std::string(parts[i].text));
    }
    text += directive == nullptr
                ? literal_pattern(parts[i].text)
                : std::string(is_directive(i - 1) || is_directive(i + 1) ? directive->to_read_fixed
                                                                         : directive->to_read);
  }
  try {
    TimePattern pattern(text, first_year);
    pattern.expect_readable();
    return pattern;
  } catch (const Error& error) {
    call.fail_at(1, error.marked());
  }
}

ExprPtr define_strptime(Call& call) {
  call.expect_count(2);
  if (call.type(0) != Type::Int64) {
    call.convert(0, Type::Text);
  }
  Call result = call.with({parsed_by(call, pattern_to_read(call))});
  if (result.type(0) == Type::Date) {
    result.cast(0, Type::Timestamp);
  }
  return result.arguments()[0];
}

}  // namespace

void add_strftime(Functions& functions) {
  functions["strftime"] = define_strftime;
  functions["strptime"] = define_strptime;
}

}  // namespace quern::detail
