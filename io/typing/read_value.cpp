#include "typing/read_value.h"

#include <fmt/format.h>

#include <cmath>

#include "columns/calendar.h"
#include "common/input_settings.h"
#include "kernels/cursor.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

std::string give_pattern() {
  return "give its pattern, as in " + setting("date_format", "dd/MM/yyyy");
}

bool has_either_mark(std::string_view text) {
  return text.find_first_of(".,") != std::string_view::npos;
}

Moment moment_at(Type type, std::int64_t value, std::int64_t offset = 0) {
  if (type == Type::Date) {
    return {type, value, 0};
  }
  const std::int64_t clock = floor_mod(value, nanos_per_day) + offset;
  return {type, floor_div(value, nanos_per_day) + floor_div(clock, nanos_per_day),
          floor_mod(clock, nanos_per_day) - offset, offset};
}

// 3M is a number only where the column shows it.
std::optional<SpeltNumber> read_amount(std::string_view text, char mark, bool takes_suffix) {
  auto number = read_number(text, mark);
  return number && (takes_suffix || !number->may_be_code) ? number : std::nullopt;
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
        "add " + setting("date_format", fmt::format("dd{0}MM{0}{1}", mark, year)) + " or " +
            setting("date_format", fmt::format("MM{0}dd{0}{1}", mark, year)) +
            (moment.readings[0] ? " or " + setting("date_format", fmt::format("yy{0}MM{0}dd", mark))
                                : "") +
            (moment.is_number ? " or " + setting("date_format", "yyyyMM") : ""),
        true};
  }
  constexpr std::array firsts = {"year", "day", "month"};
  return {fmt::format("is a date that does not exist, as the {} comes first in this column",
                      firsts[static_cast<std::size_t>(order)]),
          "if it does not, " + give_pattern()};
}

// Of a timestamp in digits whose year comes first. For another it is only an example.
std::string pattern_like(std::string_view text) {
  constexpr std::string_view letters = "yyyyMMddHHmmssSSSSSSSSS";
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(text, is_digit));
  if (Cursor(text).digits().size() < 4 || digits < 12 || digits > letters.size()) {
    return "dd/MM/yyyy HH:mm:ss";
  }
  std::string pattern;
  std::size_t next = 0;
  for (const char c : text) {
    pattern += is_digit(c) ? std::string(1, letters[next++]) : c == 'T' ? "'T'" : std::string(1, c);
  }
  return pattern;
}

Misfit has_other_mark(bool is_point) {
  return {fmt::format("is not a number with a decimal {}, as this column's are",
                      is_point ? "comma" : "point"),
          "if they are not, add " + setting("decimal", is_point ? "." : ",")};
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
    default: break;
  }
  Moment moment{};
  auto misfit = parse_moment(text, moment);
  return misfit ? misfit : store_moment(moment, out.ints()[row]);
}

std::optional<std::int64_t> ValueReader::offset_in(std::string_view text) const {
  Moment moment{};
  return parse_moment(text, moment) ? std::nullopt
                                    : std::optional(moment.offset / nanos_per_second);
}

// Of a column in which the sample showed none.
Misfit ValueReader::first_value(std::string_view text) const {
  if (format_.meaning == ColumnFormat::Meaning::TimeOfDay) {
    return {"is not midnight, but all sampled times are, which marks daily data",
            "add " + data_setting("type", format_.name + "=time"), true};
  }
  Type type = type_of_value(text);
  if (type == Type::Text && parse_integer(text)) {
    type = Type::Int64;  // A code, which makes it the text that stands for numbers.
  } else if (type == Type::Text && !parse_float(text)) {
    if (const auto moment = read_moment(text, options_.first_year)) {
      type = moment->exists() ? moment->type : type;
    } else if (is_error_cell(text) ||
               read_amount(text, mark_ == DecimalMark::Comma ? ',' : '.', spelling_.takes_suffix)) {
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
  const auto by_point = read_amount(text, '.', spelling_.takes_suffix);
  const auto by_comma = read_amount(text, ',', spelling_.takes_suffix);
  const bool is_in_doubt =
      mark_ == DecimalMark::Unknown
          ? has_either_mark(text)
          : mark_ == DecimalMark::LikelyPoint && text.find(',') != std::string_view::npos;
  if (by_point && by_comma && is_in_doubt) {
    return Misfit{
        "could have decimals or thousands, and the sampled rows do not show which",
        "name the decimal mark with " + setting("decimal", ".") + " or " + setting("decimal", ","),
        true};
  }
  const auto& number = mark_ == DecimalMark::Comma || (mark_ == DecimalMark::Unknown && !by_point)
                           ? by_comma
                           : by_point;
  if (!number && !by_point && !by_comma && detail::read_number(text, '.')) {
    return Misfit{"could be a number or a code",
                  "if it is a number, add " + data_setting("type", format_.name + "=float64"),
                  true};
  }
  if (!number) {
    return by_point || by_comma ? has_other_mark(by_point.has_value()) : Misfit{"is not a number"};
  }
  if (out.type() == Type::Float64) {
    return store_float(number->to_float(format_.declared.value_or(Type::Float64).bits),
                       out.floats()[row]);
  }
  auto misfit = store_integer(text, *number, out.ints()[row]);
  if (misfit) {
    misfit->is_plain =
        misfit->wider == Type::Float64 && !(by_point && by_comma) && parse_float(text);
  }
  return misfit;
}

std::optional<Misfit> ValueReader::store_plain_float(std::string_view text, double value,
                                                     double& out) const {
  const auto whole = format_.declared ? std::nullopt : parse_integer(text);
  if (whole && static_cast<long double>(*whole) != value) {
    return Misfit{"would be rounded, as other values of the column have decimals",
                  "to allow that, add " + data_setting("type", format_.name + "=float64")};
  }
  const bool is_narrow = format_.declared && format_.declared->bits == 32;
  return store_float(is_narrow ? parse_float32(text) : value, out);
}

std::optional<Misfit> ValueReader::store_integer(std::string_view text, const SpeltNumber& number,
                                                 std::int64_t& out) const {
  const std::optional<std::int64_t> whole = number.to_integer();
  if (!format_.declared) {
    if (is_padded_number(text) || !number.looks_whole || !whole) {
      return Misfit{.reason = "does not fit int64",
                    .wider = number.looks_whole ? Type::Text : Type::Float64};
    }
  } else if (!whole || !format_.declared->holds(*whole)) {
    return Misfit{
        fmt::format("is not a whole number that fits {}", type_name(*format_.declared)),
        must_be_exact(format_.name, true, options_)
            ? "a table's types do not change, so to keep such values import into a new one, with " +
                  data_setting("type", format_.name + "=float64")
            : ""};
  } else if (must_be_exact(format_.name, true, options_) && is_padded_number(text)) {
    return Misfit{"would lose its leading zero in the table's column of numbers",
                  "if it is a number, add " + data_setting("type", format_.name + "=int64") +
                      "; if it is a code, import into a new table, in which the column is text"};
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
  } else if (nanos = read_clock(text); !nanos && spelling_.digits == Digits::Serial) {
    const auto serial = read_serial_day(text);
    nanos = serial && serial->number == 0 ? std::optional(serial->nanos) : std::nullopt;
  } else if (!nanos && spelling_.digits != Digits::Nothing) {
    nanos = read_digit_clock(text, spelling_.digits == Digits::ClockWithMillis);
    if (spelling_.digits == Digits::DoubtfulClock && parse_integer(text)) {
      return Misfit{
          "could be more than one time of day",
          "give its pattern, as in " + setting("date_format", "HHmm") + ", HHmmss or HHmmssSSS",
          true};
    }
  }
  out = nanos.value_or(0);
  if (nanos) {
    return std::nullopt;
  }
  if (format_.meaning != ColumnFormat::Meaning::TimeOfDay) {
    return Misfit{"is not a time of day"};
  }
  const std::size_t ending = text.find_first_of("+-Z");
  const bool has_offset = ending != std::string_view::npos && read_clock(text.substr(0, ending));
  return Misfit{
      "is not a time of day",
      has_offset
          ? "to read its clock as it is written, add " +
                setting("role", "time=DATE + cast(regexp_extract(TIME, '^[0-9:.]+') as time)",
                        Setting::Form::DoubleQuoted) +
                " with the columns' names"
          : "give its pattern with " + setting("date_format") + ", or the whole time with " +
                setting("role", "time=EXPR")};
}

std::optional<Misfit> ValueReader::parse_moment(std::string_view text, Moment& out) const {
  if (spelling_.pattern) {
    const TimePattern& pattern = format_.patterns[*spelling_.pattern];
    if (const auto value = pattern.parse(text)) {
      out = moment_at(pattern.type(), *value, pattern.offset_in(text));
      return std::nullopt;
    }
    if (format_.has_own_pattern || spelling_.order == DateOrder::Unknown) {
      return off_pattern(pattern, text);
    }
  }
  if (spelling_.digits == Digits::Epoch) {
    const auto nanos = read_epoch(text);
    if (!nanos) {
      return Misfit{"is no epoch of 1990 to 2100, as this column's others are",
                    "convert such numbers with from_epoch, which takes their unit"};
    }
    out = moment_at(spelling_.type == Type::Timestamp ? Type::Timestamp : Type::Instant, *nanos);
    return std::nullopt;
  }
  if (const auto serial = spelling_.digits == Digits::Serial ? read_serial_day(text) : std::nullopt;
      serial && serial->number != 0) {
    out = {serial->nanos == 0 ? Type::Date : Type::Timestamp, serial->day(), serial->nanos};
    return std::nullopt;
  }
  const auto moment = read_moment(text, options_.first_year);
  if (!moment || (moment->is_number && spelling_.digits != Digits::Date)) {
    return no_moment(text);
  }
  const auto day = moment->day(spelling_.order);
  if (!day) {
    return no_such_day(*moment, spelling_.order);
  }
  const auto offset = moment->offset_on(*day);
  if (!offset) {
    return Misfit{"is a time that this zone's clock shows twice or never, as it changes then"};
  }
  out = {moment->type, *day, moment->nanos - *offset, *offset};
  return std::nullopt;
}

Misfit ValueReader::no_moment(std::string_view text) const {
  if (spelling_.pattern) {
    return off_pattern(format_.patterns[*spelling_.pattern], text);
  }
  const std::size_t last_word = text.rfind(' ');
  if (const auto start = read_moment(text.substr(0, last_word), options_.first_year);
      start && start->type == Type::Timestamp && !Cursor(text.substr(last_word + 1)).at_digit()) {
    return {
        "ends in no offset, and in no name that is of one zone alone",
        "to read the clock as it is written, give a pattern with that ending in quotes, as in " +
            setting("date_format",
                    pattern_like(text.substr(0, last_word)) + " '" +
                        printable(text.substr(last_word + 1)) + "'",
                    Setting::Form::DoubleQuoted)};
  }
  if (const auto serial = read_serial_day(text); serial && spelling_.digits == Digits::Nothing) {
    return {"is a number, and nothing shows what it counts",
            (serial->is_recent() && !format_.declared
                 ? "if a spreadsheet's days, add " +
                       data_setting("type",
                                    format_.name + (serial->nanos == 0 ? "=date" : "=timestamp")) +
                       "; else "
                 : "") +
                "compute the time from it, as date '1970-01-01' + COLUMN or from_epoch(COLUMN) do"};
  }
  return {std::string(why_no_moment(text)), format_.patterns.empty()
                                                ? "if it is one, " + give_pattern()
                                                : "nor does it match " + setting("date_format")};
}

std::optional<Misfit> ValueReader::store_moment(Moment moment, std::int64_t& out) const {
  const Type type = spelling_.type;
  if (spelling_.is_local && moment.type == Type::Instant) {
    moment = {Type::Timestamp, moment.days, moment.nanos + moment.offset};
  }
  if (const auto value = moment.as(type)) {
    out = *value;
    return std::nullopt;
  }
  Misfit misfit{std::string(moment.why_not(type))};
  if (type == Type::Date && !format_.declared &&
      (moment.type == Type::Timestamp || spelling_.digits == Digits::Epoch ||
       spelling_.has_midnights)) {
    misfit.wider = moment.type;
    misfit.is_plain = !spelling_.has_midnights;
  }
  return misfit;
}

bool looks_like_value(std::string_view text) {
  if (const Type type = type_of_value(text); type != Type::Text) {
    return type != Type::Null;
  }
  return read_amount(text, '.', false) || read_amount(text, ',', false) || read_clock(text) ||
         read_moment(text, TimePattern::default_first_year);
}

}  // namespace quern::detail
