#include "files/path_template.h"

#include "columns/calendar.h"
#include "kernels/format_value.h"
#include "kernels/time/time_pattern.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

std::string formatted(const Column& value, std::string_view pattern) {
  const Type type = value.type();
  if (type != Type::Date && type != Type::Time && type != Type::Timestamp &&
      type != Type::Instant) {
    throw Error("only a date or time takes a pattern",
                "write a date as in \"day=date '2024-05-06'\"");
  }
  const std::int64_t number = value.ints()[0];
  std::string text;
  TimePattern(pattern).format(type == Type::Date ? number : floor_div(number, nanos_per_day),
                              type == Type::Date ? 0 : floor_mod(number, nanos_per_day), text);
  return text;
}

std::string without_wildcards(std::string_view text) {
  std::string literal;
  for (const char c : text) {
    literal += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return literal;
}

}  // namespace

std::string fill_in(const std::string& input, const Batch& constants) {
  std::string path;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = input.find('{', open)) != std::string::npos; ++open) {
    const std::size_t close = input.find('}', open);
    const std::string inside = input.substr(open + 1, close - open - 1);
    const std::size_t colon = inside.find(':');
    const auto column = find_field(constants.schema(), inside.substr(0, colon));
    if (close == std::string::npos || !column) {
      continue;
    }
    try {
      const Column& value = constants[*column];
      if (value.is_null(0)) {
        throw Error("the constant is null");
      }
      path += input.substr(done, open - done) +
              without_wildcards(colon == std::string::npos
                                    ? value_text(value, 0)
                                    : formatted(value, inside.substr(colon + 1)));
    } catch (const Error& error) {
      throw Error::usage(error.marked()).at(input);
    }
    open = close;
    done = close + 1;
  }
  return path + input.substr(done);
}

}  // namespace quern::detail
