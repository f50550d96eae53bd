#include "kernels/time/date_spelling.h"

#include <cmath>
#include <span>

#include "kernels/cursor.h"
#include "kernels/parse_value.h"
#include "kernels/time/time_pattern_parts.h"
#include "kernels/time/zone.h"

namespace quern::detail {
namespace {

constexpr auto weekday_names = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

// From 1, or 0. A name may be cut short, as in "Sep" and "Sept".
std::uint32_t number_of_name(std::string_view word, std::span<const std::string_view> names) {
  for (std::uint32_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (equal_ignoring_case(word, names[i].substr(0, word.size()))) {
      return i + 1;
    }
  }
  return 0;
}

/// A year, month or day.
struct DatePart {
  std::uint32_t value;
  std::size_t digits;  // 0 for a month's name

  bool is_name() const { return digits == 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
  bool may_be_year() const { return digits == 2 || digits == 4; }
};

DatePart take_part(Cursor& cursor, std::size_t most_digits = 4) {
  const std::size_t before = cursor.rest().size();
  if (cursor.at_digit()) {
    const std::uint32_t value = cursor.number(1, most_digits);
    return {value, before - cursor.rest().size()};
  }
  const std::uint32_t month = number_of_name(cursor.letters(), TimePattern::Compiled::month_names);
  cursor.expect(month != 0);
  return {month, 0};
}

void skip_weekday(Cursor& cursor) {
  if (Cursor ahead = cursor; number_of_name(ahead.letters(), weekday_names) != 0) {
    ahead.skip(',');
    ahead.expect(ahead.skip(' '));
    cursor = ahead;
  }
}

// Returns whether it is one that may stand between numbers. Others need a month's name nearby.
bool take_separator(Cursor& cursor, std::string_view chinese) {
  const char mark = cursor.one_of("-/.,");
  const bool has_space = cursor.skip(' ');
  return mark == '\0' ? !has_space && cursor.skip(chinese) : mark != ',' && !has_space;
}

class DateReader {
 public:
  DateReader(std::string_view text, std::uint32_t first_year)
      : cursor_(text), first_year_(first_year) {}

  std::optional<SpeltMoment> read() {
    const std::size_t digits = Cursor(cursor_).digits().size();
    if (digits > 4) {
      take_digit_date(digits);
    } else {
      take_date();
    }
    if (cursor_.matches() && !cursor_.at_end()) {
      take_time(digits > 4);
    }
    return cursor_.matched_all() ? std::optional(moment_) : std::nullopt;
  }

 private:
  std::optional<std::int64_t> day_of(DatePart year, DatePart month, DatePart day) const {
    const auto in_century = [&] {
      return first_year_ + static_cast<std::uint32_t>(floor_mod(
                               std::int64_t{year.value} - std::int64_t{first_year_}, 100));
    };
    const CivilDate date{year.digits == 2 ? in_century() : year.value, month.value, day.value};
    return year.may_be_year() && day.is_short() && exists(date) ? std::optional(to_days(date))
                                                                : std::nullopt;
  }

  void settle(DatePart year, DatePart month, DatePart day) {
    cursor_.expect(year.may_be_year() && month.digits <= 2 && day.is_short());
    moment_.readings.fill(day_of(year, month, day));
  }

  void offer_all_orders(DatePart a, DatePart b, DatePart c) {
    cursor_.expect(a.is_short() && b.is_short() && c.may_be_year());
    moment_.readings = {day_of(a, b, c), day_of(c, b, a), day_of(c, a, b)};
    moment_.needs_order = true;
  }

  void take_date() {
    skip_weekday(cursor_);
    const DatePart a = take_part(cursor_);
    const bool is_first_firm = take_separator(cursor_, "年");
    const DatePart b = take_part(cursor_);
    const std::size_t before = cursor_.rest().size();
    const bool is_second_firm = take_separator(cursor_, "月");
    cursor_.expect(b.is_name() || cursor_.rest().size() != before);
    const DatePart c = take_part(cursor_);
    cursor_.skip("日");
    cursor_.expect(a.is_name() || b.is_name() || (is_first_firm && is_second_firm));
    if (a.digits == 4) {
      settle(a, b, c);
    } else if (a.is_name()) {
      settle(c, a, b);
    } else if (b.is_name()) {
      settle(c, b, a);
    } else {
      offer_all_orders(a, b, c);
    }
  }

  // yyMMdd, or yyyyMMdd, which HHmm or HHmmss may follow at once.
  void take_digit_date(std::size_t digits) {
    moment_.is_number = digits == cursor_.rest().size();
    cursor_.expect(digits == 6 ? moment_.is_number : digits == 8 || digits == 12 || digits == 14);
    const DatePart a = take_part(cursor_, digits == 6 ? 2 : 4);
    const DatePart b = take_part(cursor_, 2);
    const DatePart c = take_part(cursor_, 2);
    if (digits == 6) {
      offer_all_orders(a, b, c);
    } else {
      cursor_.expect(a.value >= 1800 && a.value < 2200);
      settle(a, b, c);
    }
  }

  std::int64_t take_digit_time() {
    const std::int64_t hour = cursor_.number(2, 2);
    const std::int64_t minute = cursor_.number(2, 2);
    const std::int64_t second = cursor_.at_digit() ? cursor_.number(2, 2) : 0;
    const bool has_fraction = cursor_.skip('.') || cursor_.at_digit();
    return cursor_.clock(hour, minute, second) + (has_fraction ? cursor_.fraction() : 0);
  }

  void take_time(bool may_be_digits);
  void take_zone();

  Cursor cursor_;
  std::uint32_t first_year_;
  SpeltMoment moment_;
};

std::int64_t take_clock(Cursor& cursor) {
  const std::int64_t nanos = cursor.time_of_day();
  Cursor ahead = cursor;
  ahead.any_of({" ", "\u202F"});
  const std::string_view half = ahead.any_of({"AM", "PM"});
  if (half.empty() || !Cursor(ahead).letters().empty()) {  // as in America/Lima
    return nanos;
  }
  constexpr std::int64_t noon = 12 * nanos_per_hour;
  cursor = ahead;
  cursor.expect(nanos >= nanos_per_hour && nanos < noon + nanos_per_hour);
  return nanos % noon + (half == "PM" ? noon : 0);
}

void DateReader::take_time(bool may_be_digits) {
  cursor_.expect(!cursor_.any_of({"  ", " ", "T", ", "}).empty() || may_be_digits);
  moment_.type = Type::Timestamp;
  moment_.nanos = may_be_digits && Cursor(cursor_).digits().size() > 2 ? take_digit_time()
                                                                       : take_clock(cursor_);
  if (!cursor_.at_end()) {
    cursor_.skip(' ');
    moment_.type = Type::Instant;
    take_zone();
  }
}

// Those that mean one offset wherever they are used, unlike CST, IST and BST.
std::optional<std::int64_t> hours_of_abbreviation(std::string_view name) {
  constexpr auto known = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"UTC", 0},  {"GMT", 0},   {"EST", -5}, {"EDT", -4}, {"CDT", -5}, {"MST", -7},
       {"MDT", -6}, {"PST", -8},  {"PDT", -7}, {"WET", 0},  {"WEST", 1}, {"CET", 1},
       {"CEST", 2}, {"EET", 2},   {"EEST", 3}, {"HKT", 8},  {"SGT", 8},  {"JST", 9},
       {"KST", 9},  {"AEST", 10}, {"AEDT", 11}});
  for (const auto& [abbreviation, hours] : known) {
    if (equal_ignoring_case(name, abbreviation)) {
      return hours;
    }
  }
  return std::nullopt;
}

// A file names few zones, and a look in the database takes a lock.
const std::optional<absl::TimeZone>& zone_named(std::string_view name) {
  thread_local std::string last_name;
  thread_local std::optional<absl::TimeZone> last;
  if (name != last_name) {
    last_name = name;
    last = load_zone(name);
  }
  return last;
}

void DateReader::take_zone() {
  const std::string_view name = cursor_.rest();
  if (const auto hours = hours_of_abbreviation(name)) {
    moment_.offset = *hours * nanos_per_hour;
    cursor_.skip(name);
  } else if (name.size() > 2 && !name.starts_with("GMT") && cursor_.matches() && zone_named(name)) {
    moment_.zone = name;
    cursor_.skip(name);
  } else {
    // Java adds the zone to its offset, as in -05:00[America/New_York].
    const std::size_t bracket = name.ends_with(']') ? name.find('[') : std::string_view::npos;
    Cursor offset(name.substr(0, bracket));
    offset.any_of({"UTC", "GMT"});
    moment_.offset = offset.zone_offset();
    cursor_.expect(offset.matched_all());
    cursor_.skip(name);
  }
}

}  // namespace

std::optional<std::int64_t> SpeltMoment::day(DateOrder order) const {
  if (order != DateOrder::Unknown) {
    return readings[static_cast<std::size_t>(order)];
  }
  std::optional<std::int64_t> only;
  for (const std::optional<std::int64_t>& reading : readings) {
    if (only && reading && only != reading) {
      return std::nullopt;
    }
    only = reading ? reading : only;
  }
  return only;
}

std::optional<std::int64_t> SpeltMoment::offset_on(std::int64_t day) const {
  const std::optional<absl::TimeZone> named = zone.empty() ? std::nullopt : zone_named(zone);
  if (!named) {
    return offset;
  }
  const auto found = named->At(civil_second(day, nanos));
  return found.kind == absl::TimeZone::TimeInfo::UNIQUE
             ? std::optional(named->At(found.pre).offset * nanos_per_second)
             : std::nullopt;
}

std::optional<SpeltMoment> read_moment(std::string_view text, std::uint32_t first_year) {
  return DateReader(text, first_year).read();
}

std::optional<std::int64_t> read_clock(std::string_view text) {
  Cursor cursor(text);
  const std::int64_t nanos = take_clock(cursor);
  return cursor.matched_all() ? std::optional(nanos) : std::nullopt;
}

std::optional<std::int64_t> read_digit_clock(std::string_view text, bool has_millis) {
  Cursor cursor(text);
  const std::int64_t number = cursor.number(1, has_millis ? 9 : 6);
  const std::int64_t whole = has_millis ? number / 1000 : number;
  const std::int64_t nanos = cursor.clock(whole / 10'000, whole / 100 % 100, whole % 100) +
                             (has_millis ? number % 1000 * 1'000'000 : 0);
  return cursor.matched_all() ? std::optional(nanos) : std::nullopt;
}

std::optional<std::int64_t> read_epoch(std::string_view text) {
  constexpr std::int64_t least = to_days({1990, 1, 1}) * nanos_per_day;
  constexpr std::int64_t end = to_days({2101, 1, 1}) * nanos_per_day;
  const std::size_t point = std::min(text.find('.'), text.size());
  const auto count = parse_integer(text.substr(0, point));
  Cursor decimals(text.substr(point));
  // An exponent shows that a spreadsheet has rounded the count.
  const std::int64_t billionths =
      decimals.skip('.') && decimals.at_digit() ? decimals.fraction() : 0;
  if (!count || decimals.rest().find_first_not_of('0') != std::string_view::npos) {
    return std::nullopt;
  }
  for (std::int64_t unit = nanos_per_second; unit != 0; unit /= 1000) {
    if (*count >= least / unit && *count < end / unit) {
      return billionths * unit % nanos_per_second == 0
                 ? std::optional(*count * unit + billionths * unit / nanos_per_second)
                 : std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<SerialDay> read_serial_day(std::string_view text) {
  Cursor cursor(text);
  SerialDay serial{cursor.number(1, 5), 0, false};
  const std::string_view decimals = cursor.one_of(".,") != '\0' ? cursor.digits() : "";
  // Excel counts a 29 February 1900, its day 60, that never was.
  if (!cursor.matched_all() || (serial.number != 0 && serial.number <= 60)) {
    return std::nullopt;
  }
  const double day = nanos_per_day;
  const double nanos = parse_float("0." + std::string(decimals)).value_or(0) * day;
  // Half of the last decimal, and no less than what a spreadsheet's 15 digits lose.
  const double doubt = day / 2 / std::pow(10, std::min<std::size_t>(decimals.size(), 9));
  for (const std::int64_t unit : {nanos_per_minute, nanos_per_second, std::int64_t{1'000'000}}) {
    serial.nanos = std::llround(nanos / static_cast<double>(unit)) * unit;
    if (std::fabs(static_cast<double>(serial.nanos) - nanos) <= doubt) {
      serial.is_on_the_clock = unit >= nanos_per_second && 10 * doubt < static_cast<double>(unit);
      break;
    }
  }
  serial.number += serial.nanos / nanos_per_day;
  serial.nanos %= nanos_per_day;
  return serial;
}

}  // namespace quern::detail
