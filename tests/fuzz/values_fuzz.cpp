// An input is a value, and perhaps a line with a pattern to read it by.

#include <algorithm>
#include <cstring>

#include "columns/calendar.h"
#include "fuzz/target.h"
#include "kernels/format_value.h"
#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"
#include "kernels/time/date_spelling.h"
#include "kernels/time/time_pattern.h"
#include "quern/error.h"

namespace quern::test {
namespace {

using namespace detail;

// What is left of a spelt number once all but its digits, sign, mark and exponent are gone.
void check_number(const std::string& text, char mark) {
  const auto number = read_number(text, mark);
  if (!number || number->suffix != 0) {
    return;
  }
  std::string bare = text.find('(') == std::string::npos ? "" : "-";
  for (const char c : text) {
    bare += c == mark ? "." : std::string(std::strchr("0123456789-eE", c) != nullptr ? 1 : 0, c);
  }
  const auto value = number->to_float();
  expect(!value || text.find("\u2212") != std::string::npos ||
             *value == std::strtod(bare.c_str(), nullptr),
         "strtod differs");
  const auto whole = number->to_integer();
  expect(!whole || static_cast<double>(*whole) == value, "the integer is not the float");
}

void check_plain_values(const std::string& text) {
  type_of_value(text);
  for (const Type type : {Type::Bool, Type::Int64, Type::Float64, Type::Date, Type::Time,
                          Type::Timestamp, Type::Instant}) {
    Column value(type, 2);
    if (!parse_into(value, 0, text)) {
      why_not(type, text);
    } else {
      expect(parse_into(value, 1, value_text(value, 0)) &&
                 value_text(value, 0) == value_text(value, 1),
             "a value does not read back");
    }
  }
}

void check_moments(const std::string& text) {
  const auto spelt = read_moment(text, 1940);
  if (const auto plain = parse_moment(text)) {
    expect(spelt && spelt->day(DateOrder::Unknown) == plain->days && spelt->type == plain->type &&
               spelt->nanos - spelt->offset == plain->nanos,
           "the plain and the lenient date differ");
  }
  for (const auto nanos :
       {read_clock(text), read_digit_clock(text, false), read_digit_clock(text, true)}) {
    expect(nanos.value_or(0) >= 0 && nanos.value_or(0) < nanos_per_day, "a time is not of one day");
  }
  expect(read_epoch(text).value_or(nanos_per_day) > 0, "an epoch is before 1970");
  const auto serial = read_serial_day(text);
  expect(!serial || (serial->nanos >= 0 && serial->nanos < nanos_per_day),
         "a spreadsheet's time is not of one day");
}

void check_pattern(const std::string& text, std::string_view source) {
  try {
    const TimePattern pattern(source);
    std::string formatted;
    pattern.format(19'849, nanos_per_hour + 1, formatted);
    pattern.parse(formatted);
    if (const auto value = pattern.parse(text); value && pattern.type() == Type::Date) {
      expect(*value >= first_day && *value <= last_day, "a date is out of range");
    }
    pattern.why_not(text);
  } catch (const Error&) {
    return;
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string text(input.substr(0, input.find('\n')));
  check_number(text, '.');
  check_number(text, ',');
  check_plain_values(text);
  check_moments(text);
  check_pattern(text, input.substr(std::min(text.size() + 1, input.size())));
}

}  // namespace quern::test
