// date_part, which names the other parts of a date, and the functions that make dates of parts.

#include <fmt/format.h>

#include <array>
#include <map>

#include "columns/calendar.h"
#include "columns/names.h"
#include "expr/binder.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

ExprPtr define_epoch(Call& call) {
  call.expect_count(1);
  const bool is_date = call.convert_to_temporal(0) == Type::Date;
  return call.make(Type::Float64, [is_date](const Batch& in, Faults&) {
    return map_values<std::int64_t>(Type::Float64, in[0], [is_date](std::int64_t value) {
      return static_cast<double>(is_date ? static_cast<long double>(value) * 86'400
                                         : static_cast<long double>(value) / nanos_per_second);
    });
  });
}

// Within the minute.
ExprPtr part_of_minute(Call& call, std::int64_t unit) {
  const bool is_date = call.convert_to_temporal(0) == Type::Date;
  return call.make(Type::Int64, [=](const Batch& in, Faults&) {
    return map_values<std::int64_t>(Type::Int64, in[0], [=](std::int64_t nanos) {
      return is_date ? 0 : floor_mod(nanos, nanos_per_minute) / unit;
    });
  });
}

ExprPtr part_of_last_argument(Call& call, const std::string& written) {
  static const std::map<std::string, std::string_view> formulas = {
      {"year", "year(t)"},
      {"quarter", "quarter(t)"},
      {"month", "month(t)"},
      {"week", "iso_week(t)"},
      {"day", "day(t)"},
      {"hour", "hour(t)"},
      {"minute", "minute(t)"},
      {"second", "second(t)"},
      {"epoch", "epoch(t)"},
      {"dow", "weekday(t) % 7"},
      {"dayofweek", "weekday(t) % 7"},
      {"isodow", "weekday(t)"},
      {"isoyear", "iso_year(t)"},
      {"doy", "date(t) - date_trunc('year', date(t)) + 1"},
      {"dayofyear", "date(t) - date_trunc('year', date(t)) + 1"},
      {"decade", "year(t) // 10"},
      {"century", "(year(t) + 99) // 100"}};
  static const Functions functions = built_in_functions();
  const std::size_t last = call.size() - 1;
  std::string part = lower(written);
  part.resize(part.size() - (part.ends_with('s') ? 1 : 0));
  const bool is_time = call.convert_to_temporal(last) == Type::Time;
  if (part == "millisecond" || part == "microsecond") {
    Call own = call.with({call.arguments()[last]});
    return part_of_minute(own, part == "millisecond" ? 1'000'000 : 1'000);
  }
  const auto formula = formulas.find(part);
  if (formula == formulas.end()) {
    call.fail_at(0, in_quotes(written) + " is not a part of a date or time",
                 "use one such as year, quarter, month, week, day, dow, doy, hour or epoch");
  }
  if (is_time && part != "hour" && part != "minute" && part != "second" && part != "epoch") {
    call.fail_at(0, "a time of day has no " + part);
  }
  const Schema schema = {{"t", call.type(last)}};
  const auto value = std::make_shared<Expr>(
      *folded(substitute(Binder{schema, functions}.bind(parse_expression(formula->second)),
                         {call.arguments()[last]})));
  value->text = call.written();
  return value;
}

ExprPtr define_date_part(Call& call) {
  call.expect_count(2);
  return part_of_last_argument(call, std::string(call.constant(0, Type::Text).text(0)));
}

ExprPtr define_make_date(Call& call) {
  call.convert_all({Type::Int64, Type::Int64, Type::Int64});
  return call.make(Type::Date, [](const Batch& in, Faults& faults) {
    const std::array parts = {in[0].ints(), in[1].ints(), in[2].ints()};
    return tabulate(Type::Date, in.rows(), [&](std::size_t row) {
      const auto part = [&](std::size_t i) {
        return static_cast<std::uint32_t>(std::clamp<std::int64_t>(parts[i][row], 0, 10'000));
      };
      const CivilDate date{part(0), part(1), part(2)};
      return exists(date) ? to_days(date)
                          : add_fault(faults, row,
                                      fmt::format("{}-{}-{} is a date that does not exist",
                                                  parts[0][row], parts[1][row], parts[2][row]));
    });
  });
}

ExprPtr define_last_day(Call& call) {
  call.expect_count(1);
  call.convert_to_temporal(0);
  call.cast(0, Type::Date);
  const auto kernel = [](const Batch& in, Faults&) {
    return map_values<std::int64_t>(Type::Date, in[0], [](std::int64_t day) {
      const CivilDate date = to_civil(day);
      return day + days_in_month(date.year, date.month) - date.day;
    });
  };
  return shaped(call.make(Type::Date, kernel), Expr::Shape::Rising);
}

}  // namespace

void add_date_parts(Functions& functions) {
  functions["date_part"] = functions["datepart"] = define_date_part;
  functions["week"] = functions["dayofweek"] = functions["dayofyear"] = [](Call& call) {
    call.expect_count(1);
    return part_of_last_argument(call, call.name());
  };
  functions["epoch"] = define_epoch;
  functions["make_date"] = define_make_date;
  functions["last_day"] = define_last_day;
}

}  // namespace quern::detail
