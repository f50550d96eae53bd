#include "csv/read_value.h"

#include <fmt/format.h>

#include <cmath>

#include "columns/calendar.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr const char* give_pattern = "give its pattern, as in --date-format dd/MM/yyyy";

bool has_either_mark(std::string_view text) {
  return text.find_first_of(".,") != std::string_view::npos;
}

Moment moment_at(Type type, std::int64_t value) {
  return type == Type::Date
             ? Moment{type, value, 0}
             : Moment{type, floor_div(value, nanos_per_day), floor_mod(value, nanos_per_day)};
}

Misfit off_pattern(const TimePattern& pattern, std::string_view text) {
  return {pattern.why_not(text).substr(in_quotes(text).size() + 1)};
}

Misfit no_such_day(const SpeltMoment& moment, DateOrder order) {
  if (!moment.exists()) {
    return {"is a date that does not exist"};
  }
  if (order == DateOrder::Unknown) {
    const std::string_view mark = moment.is_number ? "" : "/";
    const std::string_view year = moment.readings[0] || moment.is_number ? "yy" : "yyyy";
    return {
        "could be more than one date, and the sampled rows do not show which comes first",
        fmt::format("add --date-format dd{0}MM{0}{1} or --date-format MM{0}dd{0}{1}{2}", mark, year,
                    moment.readings[0] ? fmt::format(" or --date-format yy{0}MM{0}dd", mark) : "") +
            (moment.is_number ? " or --date-format yyyyMM" : ""),
        true};
  }
  constexpr std::array firsts = {"year", "day", "month"};
  return {fmt::format("is a date that does not exist, as the {} comes first in this column",
                      firsts[static_cast<std::size_t>(order)]),
          std::string("if it does not, ") + give_pattern};
}

Misfit has_other_mark(bool is_point) {
  return {fmt::format("is not a number with a decimal {}, as this column's are",
                      is_point ? "comma" : "point"),
          fmt::format("if they are not, add --decimal {}", is_point ? '.' : ',')};
}

}  // namespace

std::optional<Misfit> ValueReader::read(std::string_view text, Column& out, std::size_t row) const {
  if (is_null_word(text, options_)) {
    out.set_null(row);
    return std::nullopt;
  }
  switch (out.type()) {
    case Type::Null:
      if (std::int64_t nanos = 0; format_.meaning == ColumnFormat::Meaning::TimeOfDay &&
                                  !read_time(text, nanos) && nanos == 0) {
        return std::nullopt;
      }
      return first_value(text);
    case Type::Bool:
      return parse_into(out, row, text) ? std::nullopt
                                        : std::optional(Misfit{"is neither true nor false"});
    case Type::Int64:
    case Type::Float64: return read_number(text, out, row);
    case Type::Time: return read_time(text, out.ints()[row]);
    default: return read_moment(text, out.ints()[row]);
  }
}

// Of a column in which the sample showed none.
Misfit ValueReader::first_value(std::string_view text) const {
  if (format_.meaning == ColumnFormat::Meaning::TimeOfDay) {
    return {"is not midnight, but all sampled times are, which marks daily data",
            "add --type " + in_quotes(format_.name + "=time"), true};
  }
  Type type = type_of_value(text);
  if (type == Type::Text && !parse_float(text)) {
    if (const auto moment = detail::read_moment(text, options_.first_year)) {
      type = moment->exists() ? moment->type : type;
    } else if (detail::read_number(text, mark_ == DecimalMark::Comma ? ',' : '.',
                                   format_.takes_suffix)) {
      type = Type::Float64;
    }
  }
  return {.reason = "is the column's first value", .wider = type};
}

std::optional<Misfit> ValueReader::store_float(std::optional<double> value, double& out) const {
  const StoredType type = format_.declared.value_or(Type::Float64);
  if (!value || !type.holds(*value)) {
    return Misfit{fmt::format("is too large for {}", type_name(type))};
  }
  out = *value;
  return std::nullopt;
}

std::optional<Misfit> ValueReader::read_number(std::string_view text, Column& out,
                                               std::size_t row) const {
  const bool has_point = mark_ == DecimalMark::Point || mark_ == DecimalMark::LikelyPoint;
  if (const auto plain =
          has_point && out.type() == Type::Float64 ? parse_float(text) : std::nullopt) {
    return store_plain_float(text, *plain, out.floats()[row]);
  }
  if (out.type() == Type::Float64 && is_infinity(text)) {
    out.floats()[row] = std::copysign(HUGE_VAL, text == "inf" ? 1 : -1);
    return std::nullopt;
  }
  const auto by_point = detail::read_number(text, '.', format_.takes_suffix);
  const auto by_comma = detail::read_number(text, ',', format_.takes_suffix);
  const bool is_in_doubt =
      mark_ == DecimalMark::Unknown
          ? has_either_mark(text)
          : mark_ == DecimalMark::LikelyPoint && text.find(',') != std::string_view::npos;
  if (by_point && by_comma && is_in_doubt) {
    return Misfit{"could have decimals or thousands, and the sampled rows do not show which",
                  "name the decimal mark with --decimal . or --decimal ,", true};
  }
  const auto& number = mark_ == DecimalMark::Comma || (mark_ == DecimalMark::Unknown && !by_point)
                           ? by_comma
                           : by_point;
  if (!number) {
    return by_point || by_comma ? has_other_mark(by_point.has_value()) : Misfit{"is not a number"};
  }
  return out.type() == Type::Float64 ? store_float(number->to_float(), out.floats()[row])
                                     : store_integer(text, *number, out.ints()[row]);
}

std::optional<Misfit> ValueReader::store_plain_float(std::string_view text, double value,
                                                     double& out) const {
  const auto whole = format_.declared ? std::nullopt : parse_integer(text);
  if (whole && static_cast<long double>(*whole) != value) {
    return Misfit{"would be rounded, as other values of the column have decimals",
                  "to allow that, add --type " + in_quotes(format_.name + "=float64")};
  }
  return store_float(value, out);
}

std::optional<Misfit> ValueReader::store_integer(std::string_view text, const SpeltNumber& number,
                                                 std::int64_t& out) const {
  const std::optional<std::int64_t> whole = number.to_integer();
  if (!format_.declared) {
    const bool is_code = type_of_value(text) == Type::Text && parse_integer(text);
    if (is_code || !number.looks_whole || !whole) {
      return Misfit{.reason = "does not fit int64",
                    .wider = number.looks_whole ? Type::Text : Type::Float64};
    }
  } else if (!whole || !format_.declared->holds(*whole)) {
    return Misfit{fmt::format("is not a whole number that fits {}", type_name(*format_.declared))};
  }
  out = *whole;
  return std::nullopt;
}

std::optional<Misfit> ValueReader::read_time(std::string_view text, std::int64_t& out) const {
  std::optional<std::int64_t> nanos;
  if (spelling_.pattern) {
    const TimePattern& pattern = format_.patterns[*spelling_.pattern];
    if (nanos = pattern.parse(text); !nanos) {
      return off_pattern(pattern, text);
    }
  } else if (nanos = read_clock(text); !nanos && spelling_.digits != Digits::Nothing) {
    nanos = read_digit_clock(text, spelling_.digits == Digits::ClockWithMillis);
    if (spelling_.digits == Digits::DoubtfulClock && parse_integer(text)) {
      return Misfit{"could be more than one time of day",
                    "give its pattern, as in --date-format HHmm, HHmmss or HHmmssSSS", true};
    }
  }
  out = nanos.value_or(0);
  return nanos ? std::nullopt : std::optional(Misfit{"is not a time of day"});
}

std::optional<Misfit> ValueReader::read_moment(std::string_view text, std::int64_t& out) const {
  if (spelling_.pattern) {
    const TimePattern& pattern = format_.patterns[*spelling_.pattern];
    if (const auto value = pattern.parse(text)) {
      return store_moment(moment_at(pattern.type(), *value), out);
    }
    if (format_.has_own_pattern || spelling_.order == DateOrder::Unknown) {
      return off_pattern(pattern, text);
    }
  }
  if (spelling_.digits == Digits::Epoch) {
    const auto nanos = read_epoch(text, spelling_.epoch_unit);
    return nanos
               ? store_moment(
                     moment_at(spelling_.type == Type::Timestamp ? Type::Timestamp : Type::Instant,
                               *nanos),
                     out)
               : Misfit{"is no time from 1990 to 2100, in the unit that this column's others have",
                        "read the column as numbers, and convert them with from_epoch"};
  }
  const auto moment = detail::read_moment(text, options_.first_year);
  if (!moment || (moment->is_number && spelling_.digits != Digits::Date)) {
    if (spelling_.pattern) {
      return off_pattern(format_.patterns[*spelling_.pattern], text);
    }
    return Misfit{std::string(why_no_moment(text)),
                  format_.patterns.empty() ? std::string("if it is one, ") + give_pattern
                                           : "nor does it match --date-format"};
  }
  const auto day = moment->day(spelling_.order);
  return day ? store_moment({moment->type, *day, moment->nanos - moment->offset, moment->offset},
                            out)
             : no_such_day(*moment, spelling_.order);
}

std::optional<Misfit> ValueReader::store_moment(const Moment& moment, std::int64_t& out) const {
  const Type type = spelling_.type;
  if (const auto value = moment.as(type)) {
    out = *value;
    return std::nullopt;
  }
  Misfit misfit{std::string(moment.why_not(type))};
  if (type == Type::Date && !format_.declared &&
      (moment.type == Type::Timestamp || spelling_.digits == Digits::Epoch)) {
    misfit.wider = moment.type;
  }
  return misfit;
}

bool looks_like_value(std::string_view text) {
  if (const Type type = type_of_value(text); type != Type::Text) {
    return type != Type::Null;
  }
  return read_number(text, '.', false) || read_number(text, ',', false) || read_clock(text) ||
         read_moment(text, TimePattern::default_first_year);
}

}  // namespace quern::detail
