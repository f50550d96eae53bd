// Times from numbers and text, and to text.

#include <fmt/format.h>

#include <array>

#include "columns/calendar.h"
#include "columns/names.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/parse_value.h"
#include "kernels/rounding.h"
#include "kernels/time/time_pattern.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;
using MaybeInt = std::optional<Int>;

TimePattern pattern_argument(Call& call, bool for_reading) {
  const std::string_view text = call.constant(1, Type::Text).text(0);
  try {
    TimePattern pattern(text);
    if (for_reading) {
      pattern.expect_readable();
    }
    call.keep(1);
    return pattern;
  } catch (const Error& error) {
    call.fail_at(1, error.marked());
  }
}

Column parse_texts(const Column& texts, const TimePattern& pattern, Faults& faults) {
  Column out(pattern.type(), texts.size());
  const std::span<Int> values = out.ints();
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = trim_spaces(texts.text(row));
    if (const MaybeInt value = pattern.parse(text)) {
      values[row] = *value;
    } else if (is_null_word(text)) {
      out.set_null(row);
    } else {
      add_fault(faults, row, pattern.why_not(text));
    }
  }
  return out;
}

Column parse_numbers(const Column& numbers, const TimePattern& pattern, Faults& faults) {
  return tabulate(pattern.type(), numbers.size(), [&, values = numbers.ints()](std::size_t row) {
    const MaybeInt value = numbers.is_null(row) ? 0 : pattern.parse(values[row]);
    return value ? *value : add_fault(faults, row, pattern.why_not(std::to_string(values[row])));
  });
}

ExprPtr define_parse_time(Call& call) {
  call.expect_count(2);
  if (call.type(0) != Type::Int64) {
    call.convert(0, Type::Text);
  }
  return parsed_by(call, pattern_argument(call, true));
}

ExprPtr define_format_time(Call& call) {
  call.expect_count(2);
  const Type type = call.convert_to_temporal(0);
  const TimePattern pattern = pattern_argument(call, false);
  if (pattern.type() == Type::Instant && type != Type::Instant) {
    call.fail_at(1, fmt::format("a {} has no zone for X to write", type_name(type)));
  }
  if (pattern.has_lone_minute()) {
    call.fail_at(1, "the pattern has minutes but no hour", "mm is the minute, and MM the month");
  }
  if (type == Type::Time && pattern.type() != Type::Time) {
    call.fail_at(1, "a time of day has no year, month or day to write");
  }
  return call.make(Type::Text, [pattern, type](const Batch& in, Faults&) {
    std::string text;
    return tabulate_text(in.rows(), [&, values = in[0].ints()](std::size_t row) {
      text.clear();
      if (type == Type::Date) {
        pattern.format(values[row], 0, text);
      } else {
        pattern.format(floor_div(values[row], nanos_per_day), floor_mod(values[row], nanos_per_day),
                       text);
      }
      return std::string_view(text);
    });
  });
}

struct EpochUnit {
  std::string_view name;
  Int nanos;
  int zeros;
};

EpochUnit unit_argument(Call& call) {
  constexpr auto units = std::to_array<EpochUnit>(
      {{"s", 1'000'000'000, 9}, {"ms", 1'000'000, 6}, {"us", 1'000, 3}, {"ns", 1, 0}});
  const std::string_view name = call.size() == 1 ? "s" : call.constant(1, Type::Text).text(0);
  for (const EpochUnit& unit : units) {
    if (unit.name == name) {
      call.keep(1);
      return unit;
    }
  }
  call.fail_at(1, in_quotes(name) + " is not a unit", "use 's', 'ms', 'us' or 'ns'");
}

ExprPtr define_from_epoch(Call& call) {
  call.expect_count(1, 2);
  const EpochUnit unit = unit_argument(call);
  if (call.convert_to_number(0) == Type::Float64) {
    return make_checked<double>(
        call, Type::Instant, [unit](double count) { return scale_to_integer(count, unit.zeros); });
  }
  return make_checked(call, Type::Instant, [unit](Int count) {
    Int nanos = 0;
    return __builtin_mul_overflow(count, unit.nanos, &nanos) ? MaybeInt() : nanos;
  });
}

}  // namespace

ExprPtr parsed_by(Call& call, const TimePattern& pattern) {
  call.keep(1);
  return call.make(pattern.type(), [pattern](const Batch& in, Faults& faults) {
    return (in[0].type() == Type::Text ? parse_texts : parse_numbers)(in[0], pattern, faults);
  });
}

void add_time_functions(Functions& functions) {
  functions["parse_time"] = define_parse_time;
  functions["format_time"] = define_format_time;
  functions["from_epoch"] = define_from_epoch;
}

}  // namespace quern::detail
