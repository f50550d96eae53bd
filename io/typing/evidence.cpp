#include "typing/evidence.h"

#include <algorithm>
#include <utility>

#include "columns/calendar.h"
#include "columns/storage.h"
#include "common/column_names.h"
#include "kernels/cursor.h"
#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"
#include "typing/read_value.h"

namespace quern::detail {
namespace {

using Meaning = ColumnFormat::Meaning;

// Also for other separators and widths than the pattern's own, and with a time after the date.
DateOrder order_of(const TimePattern& pattern) {
  const std::string& text = pattern.text();
  const auto [year, month, day] = std::array{text.find('y'), text.find('M'), text.find('d')};
  if (day == std::string::npos || (year < day && day < month)) {
    return DateOrder::Unknown;
  }
  if (year < month) {
    return DateOrder::YearFirst;
  }
  return day < month ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

// As 12.34 has. Three could be a group of thousands.
bool has_plain_decimals(std::string_view text) {
  Cursor cursor(text);
  const bool has_point = !cursor.digits().empty() && cursor.skip('.');
  const std::size_t decimals = cursor.digits().size();
  return has_point && decimals != 0 && decimals != 3 && cursor.at_end();
}

// A number in a unit that is not known here: "9.5x", "12.5 kg", "USD 100".
bool is_measure(std::string_view text) {
  Cursor cursor(text);
  if (const std::string_view code = cursor.letters(); !code.empty()) {
    return code.size() == 3 && std::ranges::all_of(code, [](char c) { return c <= 'Z'; }) &&
           cursor.skip(' ') && text.find('.') != std::string_view::npos &&
           read_number(cursor.rest(), '.');
  }
  const std::size_t end = text.find_last_of("0123456789") + 1;
  Cursor unit(trim_spaces(text.substr(end)));
  const std::size_t letters = unit.letters().size();
  const auto number = letters != 0 && letters <= 3 && unit.at_end()
                          ? read_number(text.substr(0, end), '.')
                          : std::nullopt;
  return number && !number->looks_whole;
}

}  // namespace

void Evidence::Dates::add(const SpeltMoment& moment, std::pair<char, char> style) {
  if (!moment.exists()) {
    return;
  }
  ++existing;
  midnights += moment.nanos == 0 ? 1U : 0U;
  has_offsets = has_offsets || moment.offset != 0 || !moment.zone.empty();
  least_offset = existing == 1 ? moment.offset : std::min(least_offset, moment.offset);
  greatest_offset = existing == 1 ? moment.offset : std::max(greatest_offset, moment.offset);
  // Where instants mix with others, the first decides, and the others are bad rows.
  type = widest(type, moment.type) == Type::Text ? type : widest(type, moment.type);
  if (moment.needs_order) {
    orders[style].add(moment);
  }
}

DateOrder Evidence::Dates::order(DateOrder (OrderEvidence::*of_style)() const,
                                 DateOrder without_any) const {
  std::optional<DateOrder> shared;
  for (const auto& [style, evidence] : orders) {
    const DateOrder own = (evidence.*of_style)();
    shared = shared.value_or(own) == own ? own : DateOrder::Unknown;
  }
  return shared.value_or(without_any);
}

Evidence::Evidence(const ColumnFormat& format, const ReadOptions& options)
    : format_(format),
      options_(options),
      decimal_(format.decimal ? format.decimal : options.decimal),
      wants_moments_(format.declared ? has_day(format.declared->type)
                                     : format.meaning == Meaning::Moment),
      wants_times_(format.declared ? format.declared->type == Type::Time
                                   : format.meaning == Meaning::TimeOfDay),
      is_named_like_date_(is_named_like_date(format.name)),
      is_settled_(format.declared ? format.declared->type == Type::Text
                                  : is_named_like_symbol(format.name)),
      pattern_matches_(format.patterns.size()),
      takes_suffix_(format.declared || is_named_like_volume(format.name)) {}

void Evidence::add(std::string_view text, bool was_formula, FileEvidence& file) {
  if (is_settled_ || is_null_word(text, options_)) {
    return;
  }
  ++values_;
  const Kind kind = classify(text, was_formula, file);
  if (counts_[kind]++ == 0) {
    examples_[kind] = text.substr(0, 64);
  }
  if (kind == Word) {
    are_words_alike_ = are_words_alike_ && text == examples_[Word];
    measures_ += is_measure(text) ? 1U : 0U;
  }
  for (std::size_t i = 0; i < pattern_matches_.size(); ++i) {
    pattern_matches_[i] += format_.patterns[i].parse(text) ? 1U : 0U;
  }
  if (wants_moments_ || wants_times_ || is_named_like_date_) {
    add_digits(text);
  }
}

Evidence::Kind Evidence::classify(std::string_view text, bool was_formula, FileEvidence& file) {
  // Most values are numbers of these two kinds, which need no trial of the others.
  if (!was_formula && text.size() < 16 && text.front() >= '1' && text.front() <= '9') {
    const bool is_whole = Cursor(text).digits().size() == text.size();
    if (is_whole || has_plain_decimals(text)) {
      add_number(text, is_whole ? Type::Int64 : Type::Float64, file);
      return Number;
    }
  }
  const Type plain_type = type_of_value(text);
  if (plain_type == Type::Bool) {
    return Bool;
  }
  if (is_infinity(text)) {
    has_decimals_[mark_index(file.delimiter)].fill(true);
    return Number;
  }
  if (is_error_cell(text)) {
    return Blank;
  }
  if ((plain_type == Type::Text || was_formula) && parse_integer(text)) {
    return Code;
  }
  const bool is_too_long = plain_type == Type::Text &&
                           Cursor(text.substr(1)).digits() == text.substr(1) && parse_float(text);
  if (is_too_long || std::ranges::none_of(text, is_digit)) {
    return Word;
  }
  if (add_number(text, plain_type, file)) {
    return Number;
  }
  if (const auto moment = read_moment(text, options_.first_year)) {
    if (moment->needs_order && file.date_separator == 0) {
      file.date_separator = text[std::min(Cursor(text).digits().size(), text.size() - 1)];
    }
    dates_.add(*moment, {file.delimiter, file.date_separator});
    return Date;
  }
  const auto clock = read_clock(text);
  are_times_midnight_ = are_times_midnight_ && clock == 0;
  return clock ? Time : Word;
}

bool Evidence::add_number(std::string_view text, Type plain_type, FileEvidence& file) {
  if (plain_type == Type::Int64) {
    return true;
  }
  if (plain_type != Type::Float64 || !has_plain_decimals(text)) {
    return add_readings(text, file);
  }
  ++proofs_[mark_index(file.delimiter)].point;
  ++file.marks.point;
  has_decimals_[mark_index(file.delimiter)][0] = true;
  return true;
}

// With either decimal mark. Returns whether it has any.
bool Evidence::add_readings(std::string_view text, FileEvidence& file) {
  const auto by_point = read_number(text, '.');
  const auto by_comma = read_number(text, ',');
  for (const auto* number : {&by_point, &by_comma}) {
    if (*number && ((*number)->looks_whole ? !(*number)->to_integer() : !(*number)->to_float())) {
      return false;
    }
  }
  if (const auto& number = by_point ? by_point : by_comma; number && number->suffix != 0) {
    add_suffix(text, *number);
  }
  has_two_readings_ |= by_point && by_comma && text.find_first_of(".,") != std::string_view::npos;
  const std::size_t index = mark_index(file.delimiter);
  for (MarkProofs* proofs : {&proofs_[index], &file.marks}) {
    proofs->point += by_point && !by_comma ? 1U : 0U;
    proofs->comma += by_comma && !by_point ? 1U : 0U;
  }
  file.marks.has_lone_point |= by_point && by_comma && text.find('.') != std::string_view::npos;
  file.marks.has_lone_comma |= by_point && by_comma && text.find(',') != std::string_view::npos;
  auto& [by_point_has_decimals, by_comma_has_decimals] = has_decimals_[index];
  by_point_has_decimals = by_point_has_decimals || (by_point && !by_point->looks_whole);
  by_comma_has_decimals = by_comma_has_decimals || (by_comma && !by_comma->looks_whole);
  return by_point || by_comma;
}

void Evidence::add_suffix(std::string_view text, const SpeltNumber& number) {
  // 12B and 14K may be seats, which have no more than two digits.
  first_suffix_ = first_suffix_ != 0 ? first_suffix_ : number.suffix;
  has_second_suffix_ = has_second_suffix_ || number.suffix != first_suffix_;
  has_hundreds_ = has_hundreds_ || number.digits.size() > 2;
  takes_suffix_ = takes_suffix_ || !number.may_be_code || (has_second_suffix_ && has_hundreds_);
  suffixed_code_ = suffixed_code_.empty() ? text : suffixed_code_;
}

void Evidence::add_digits(std::string_view text) {
  const std::string_view digits = Cursor(text).digits();
  if (digits == text) {
    most_digits_ = std::max(most_digits_, digits.size());
    may_be_seconds_ = may_be_seconds_ && !digits.starts_with('0') &&
                      parse_integer(digits).value_or(0) < nanos_per_day / nanos_per_second;
    are_times_midnight_ =
        are_times_midnight_ && digits.find_first_not_of('0') == std::string_view::npos;
    if (const auto moment = read_moment(text, options_.first_year)) {
      digit_dates_.add(*moment);
    }
    const std::int64_t number = digits.size() == 6 ? parse_integer(digits).value_or(0) : 0;
    months_ += number / 100 >= 1900 && number / 100 < 2100 && number % 100 <= 12 ? 1U : 0U;
  }
  if (const auto nanos = read_epoch(text)) {
    ++epochs_;
    are_epochs_midnight_ = are_epochs_midnight_ && *nanos % nanos_per_day == 0;
  }
  if (const auto serial = read_serial_day(text)) {
    ++(serial->number == 0 ? serials_.times : serials_.days);
    serials_.latest = serial->number > serials_.latest.number ? *serial : serials_.latest;
    serials_.has_fractions |= serial->nanos != 0;
    serials_.has_proof |= serial->nanos != 0 && serial->is_on_the_clock;
    serials_.are_round &= serial->is_on_the_clock || serial->nanos % nanos_per_minute == 0;
  }
}

// One word, however often it stands among numbers or dates, is a placeholder.
Evidence::Kind Evidence::commonest() const {
  auto counts = counts_;
  counts[Number] += std::exchange(counts[Code], 0);
  const bool has_values = counts_[Number] + counts[Date] != 0;
  counts[Word] = are_words_alike_ && has_values ? 0 : counts[Word];
  counts[Blank] = 0;
  return static_cast<Kind>(std::ranges::max_element(counts) - counts.begin());
}

std::string Evidence::odd_value() const {
  const Kind usual = commonest();
  for (const Kind kind : {Blank, Word, Bool, Time, Date, Code, Number}) {
    if (kind != usual && counts_[kind] != 0) {
      return examples_[kind];
    }
  }
  return suffixed_code_;
}

void Evidence::lend_marks(AllMarkProofs& proofs) const {
  for (std::size_t i = 0; commonest() == Number && i < proofs.size(); ++i) {
    proofs[i].point += proofs_[i].point;
    proofs[i].comma += proofs_[i].comma;
  }
}

// Any number may match a pattern of digits, so such a column must also be meant as a date or time.
std::optional<std::size_t> Evidence::followed_pattern() const {
  for (std::size_t i = 0; i < pattern_matches_.size(); ++i) {
    const TimePattern& pattern = format_.patterns[i];
    const bool is_time = pattern.type() == Type::Time;
    const bool is_wanted = is_time ? wants_times_ : wants_moments_;
    const bool is_free = !format_.declared && format_.meaning == Meaning::Any;
    const bool is_likely = commonest() != Number || counts_[Code] > counts_[Number] ||
                           is_named_like_time(format_.name) || (!is_time && is_named_like_date_);
    if (format_.has_own_pattern
            ? is_wanted
            : 2 * pattern_matches_[i] > values_ && (is_wanted || (is_free && is_likely))) {
      return i;
    }
  }
  return std::nullopt;
}

Type Evidence::conclude_numbers(Spelling& spelling, const AllMarkProofs& others) const {
  bool has_decimals = false;
  for (std::size_t i = 0; i < proofs_.size(); ++i) {
    DecimalMark& mark = spelling.marks[i];
    const MarkProofs& own = proofs_[i];
    if (decimal_) {
      mark = *decimal_ == '.' ? DecimalMark::Point : DecimalMark::Comma;
    } else if (own.point + own.comma != 0) {
      mark = own.point >= own.comma ? DecimalMark::Point : DecimalMark::Comma;
    } else if (others[i].comma != 0) {
      mark = others[i].point == 0 ? DecimalMark::Comma : DecimalMark::Unknown;
    } else if (others[i].point != 0) {
      mark = DecimalMark::Point;
    }
    if (!decimal_ && mark == DecimalMark::Point && others[i].has_lone_comma) {
      mark = DecimalMark::LikelyPoint;
    } else if (!decimal_ && mark == DecimalMark::Comma && others[i].has_lone_point) {
      mark = DecimalMark::Unknown;
    }
    has_decimals = has_decimals || (mark != DecimalMark::Comma && has_decimals_[i][0]) ||
                   (mark != DecimalMark::Point && has_decimals_[i][1]);
  }
  spelling.takes_suffix = takes_suffix_;
  spelling.is_tentative =
      has_two_readings_ && !decimal_ &&
      proofs_[0].point + proofs_[0].comma + proofs_[1].point + proofs_[1].comma == 0 &&
      std::ranges::count(spelling.marks, DecimalMark::Point) == 0;
  return has_decimals ? Type::Float64 : Type::Int64;
}

// Seconds since midnight lie in the same range, so a name, a type or the fractions must show days.
bool Evidence::holds_serial_days() const {
  return wants_moments_ && serials_.days > std::max(dates_.existing, digit_dates_.existing) &&
         serials_.latest.is_recent() &&
         (format_.declared || is_named_like_date_ || (serials_.has_proof && serials_.are_round));
}

Type Evidence::conclude_moments(Spelling& spelling) const {
  const bool has_digits = digit_dates_.existing > dates_.existing;
  const Dates& dates = has_digits ? digit_dates_ : dates_;
  Type type = dates.existing != 0 ? dates.type : Type::Date;
  bool are_midnight = dates.existing != 0 && dates.midnights == dates.existing;
  if (!has_digits) {
    spelling.order = dates.order(&OrderEvidence::of_separated_dates, DateOrder::Unknown);
  } else if (months_ < dates.existing) {
    spelling.order = dates.order(&OrderEvidence::of_digits, DateOrder::YearFirst);
  } else {
    spelling.order = DateOrder::Unknown;  // They could all be months.
  }
  spelling.digits = has_digits || (wants_moments_ && values_ == 0) ? Digits::Date : Digits::Nothing;
  const auto given = std::ranges::find_if(
      format_.patterns, [](const TimePattern& pattern) { return pattern.type() != Type::Time; });
  if (spelling.pattern) {
    const TimePattern& pattern = format_.patterns[*spelling.pattern];
    spelling.order = order_of(pattern);
    type =
        widest(type, pattern.type()) == Type::Text ? pattern.type() : widest(type, pattern.type());
  } else if (epochs_ > dates.existing) {
    spelling.digits = Digits::Epoch;
    type = Type::Instant;
    are_midnight = are_epochs_midnight_;
  } else if (holds_serial_days()) {
    spelling.digits = Digits::Serial;
    type = serials_.has_fractions ? Type::Timestamp : type;
    are_midnight = !serials_.has_fractions;
  } else if (given != format_.patterns.end()) {
    spelling.order = order_of(*given);
  }
  spelling.has_midnights = dates.type == Type::Instant && are_midnight;
  const bool is_one_clock = dates.greatest_offset - dates.least_offset <= 60 * nanos_per_minute;
  spelling.is_local = options_.local_midnight_is_date && !format_.declared &&
                      type == Type::Instant && dates.has_offsets &&
                      2 * dates.midnights > dates.existing && (are_midnight || is_one_clock);
  if ((options_.midnight_is_date || spelling.is_local) && are_midnight) {
    return Type::Date;
  }
  return spelling.is_local ? Type::Timestamp : type;
}

// Up to 4 digits could be HHmm, and 7 are too many for HHmmss and too few for a day of HHmmssSSS.
// Among many counts of seconds some would be no time, but a few could pass for HHmmss.
Type Evidence::conclude_times(Spelling& spelling) const {
  if (serials_.times == values_ && serials_.has_fractions) {
    spelling.digits = Digits::Serial;
    return Type::Time;
  }
  constexpr std::size_t telling_values = 20;
  const bool is_doubtful = most_digits_ == 7 || (most_digits_ != 0 && most_digits_ <= 4) ||
                           (most_digits_ == 5 && may_be_seconds_ && values_ < telling_values);
  spelling.digits = most_digits_ > 7 ? Digits::ClockWithMillis : Digits::Clock;
  spelling.digits = is_doubtful && !are_times_midnight_ ? Digits::DoubtfulClock : spelling.digits;
  return are_times_midnight_ && options_.midnight_is_date ? Type::Null : Type::Time;
}

Type Evidence::infer(Spelling& spelling, Type number_type) const {
  if (spelling.pattern) {
    return format_.patterns[*spelling.pattern].type() == Type::Time ? Type::Time
                                                                    : conclude_moments(spelling);
  }
  if (values_ == 0) {
    return Type::Null;
  }
  if (is_named_like_date_ && digit_dates_.existing == values_ &&
      std::ranges::all_of(digit_dates_.orders, [](const auto& entry) {
        return entry.second.allows(DateOrder::YearFirst);
      })) {
    return conclude_moments(spelling);
  }
  const Kind kind = commonest();
  if (kind == Word || (kind == Date && 2 * dates_.existing < counts_[Date])) {
    spelling.likely_type = counts_[Number] != 0 ? number_type : Type::Null;
    spelling.is_tentative = kind == Word && are_words_alike_ && is_placeholder(examples_[Word]);
    if (measures_ != 0 && 2 * (measures_ + counts_[Number]) > values_) {
      spelling.likely_type = Type::Float64;
      spelling.is_meant = true;
      spelling.keeps_spelling = true;
    }
    return Type::Text;
  }
  const std::array types = {number_type, kind == Date ? conclude_moments(spelling) : Type::Date,
                            Type::Time, Type::Bool};
  // As text, 1.234 would be cast as if its point were the decimal mark.
  const bool is_unsafe_as_text =
      kind == Number && counts_[Number] > counts_[Code] &&
      (proofs_[0].comma + proofs_[1].comma != 0 || has_decimals_[1][0] || decimal_ == ',') &&
      std::ranges::count(spelling.marks, DecimalMark::Point) == 0;
  const bool has_suffixed_codes = !takes_suffix_ && !suffixed_code_.empty();
  if ((counts_[kind] == values_ && !has_suffixed_codes) || is_unsafe_as_text) {
    return types[kind];
  }
  spelling.likely_type = types[kind];
  spelling.is_meant = kind != Bool;
  spelling.keeps_spelling = kind == Number && (counts_[Code] != 0 || has_suffixed_codes);
  spelling.is_tentative = counts_[Code] == 0;
  return Type::Text;
}

Spelling Evidence::conclude(const AllMarkProofs& others) const {
  Spelling spelling;
  const Type number_type = conclude_numbers(spelling, others);
  spelling.pattern = followed_pattern();
  const bool holds_moments = counts_[Date] + epochs_ > values_ / 2;
  if (is_settled_) {
    spelling.type = Type::Text;
  } else if (wants_moments_ && (format_.declared || commonest() != Time)) {
    spelling.type = conclude_moments(spelling);
  } else if (wants_times_) {
    spelling.type =
        holds_moments && !format_.declared ? conclude_moments(spelling) : conclude_times(spelling);
  } else {
    spelling.type = infer(spelling, number_type);
  }
  spelling.type = format_.declared ? format_.declared->type : spelling.type;
  return spelling;
}

}  // namespace quern::detail
