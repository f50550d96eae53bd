#include "kernels/number_spelling.h"

#include "kernels/cursor.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

bool skip_space(Cursor& cursor) { return !cursor.any_of({" ", "\u00A0", "\u202F"}).empty(); }

// Returns '-', '+' or 0.
char take_sign(Cursor& cursor) { return cursor.skip("\u2212") ? '-' : cursor.one_of("+-"); }

bool skip_currency(Cursor& cursor) {
  return !cursor.at_digit() && !cursor.at_end() &&
         !cursor.any_of({"$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₪", "₺", "US$", "HK$", "R$"})
              .empty();
}

// A separator of thousands, if digits follow it.
std::string_view take_separator(Cursor& cursor, char mark) {
  Cursor ahead = cursor;
  const std::string_view separator =
      ahead.any_of({mark == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "\u2019"});
  if (separator.empty() || !ahead.at_digit()) {
    return {};
  }
  cursor = ahead;
  return separator;
}

// Returns whether the digits come in groups.
bool take_whole_part(Cursor& cursor, char mark, std::string& digits) {
  const std::string_view first = cursor.digits();
  digits += first;
  const std::string_view separator = first.empty() ? "" : take_separator(cursor, mark);
  if (separator.empty()) {
    return false;
  }
  std::string_view group = cursor.digits();
  const bool is_indian = separator == "," && group.size() == 2;
  const std::size_t width = is_indian ? 2 : 3;
  cursor.expect(first.size() <= width && first[0] != '0');
  for (std::string_view next; !(next = take_separator(cursor, mark)).empty();
       group = cursor.digits()) {
    cursor.expect(next == separator && group.size() == width);
    digits += group;
  }
  cursor.expect(group.size() == 3);
  digits += group;
  return true;
}

std::int64_t take_exponent(Cursor& cursor) {
  const char sign = take_sign(cursor);
  return std::int64_t{cursor.number(1, 6)} * (sign == '-' ? -1 : 1);
}

std::int64_t take_suffix(Cursor& cursor, bool has_currency) {
  Cursor ahead = cursor;
  const std::string_view letters = ahead.letters();
  for (const auto& [suffix, power] : {std::pair<std::string_view, std::int64_t>("K", 3),
                                      {"M", 6},
                                      {"B", 9},
                                      {"T", 12},
                                      {"mm", 6},
                                      {"mn", 6},
                                      {"bn", 9},
                                      {"tn", 12}}) {
    const bool is_usual = (letters == suffix && suffix != "mm") || letters == "k";
    if (is_usual || (has_currency && equal_ignoring_case(letters, suffix))) {
      cursor = ahead;
      return power;
    }
  }
  return 0;
}

// Accountants put a loss in brackets, inside or outside its currency.
char take_sign_or_bracket(Cursor& cursor) { return cursor.skip('(') ? '(' : take_sign(cursor); }

// What follows the digits: a suffix, a percent sign or a currency, and the closing bracket.
void take_ending(Cursor& cursor, bool has_currency, bool is_in_brackets, SpeltNumber& number) {
  const bool is_closed = is_in_brackets && cursor.skip(')');
  if (!cursor.at_end() && cursor.rest() != ")") {
    skip_space(cursor);
    number.suffix = take_suffix(cursor, has_currency);
    if (number.suffix != 0) {
      // 7203.T is a ticker, and 2.0T an engine.
      cursor.expect(number.looks_whole || number.exponent != 0);
      number.may_be_code = !has_currency && (number.looks_whole || number.suffix == 12);
      number.exponent += number.suffix;
      number.looks_whole = number.to_integer().has_value();
    } else {
      cursor.expect(!has_currency && (cursor.skip('%') || skip_currency(cursor)));
    }
  }
  cursor.expect(is_closed || !is_in_brackets || cursor.skip(')'));
}

}  // namespace

std::optional<double> SpeltNumber::to_float(std::uint8_t bits) const {
  const std::string text = digits + "e" + std::to_string(exponent);
  return bits == 32 ? parse_float32(text) : parse_float(text);
}

std::optional<std::int64_t> SpeltNumber::to_integer() const {
  const std::size_t last = digits.find_last_not_of("-0");
  if (last == std::string::npos) {
    return 0;
  }
  const std::int64_t zeros = exponent + static_cast<std::int64_t>(digits.size() - 1 - last);
  return zeros < 0 || zeros > 18
             ? std::nullopt
             : parse_integer(
                   digits.substr(0, last + 1).append(static_cast<std::size_t>(zeros), '0'));
}

std::optional<SpeltNumber> read_number(std::string_view text, char mark) {
  Cursor cursor(text);
  char sign = take_sign_or_bracket(cursor);
  const bool has_currency = skip_currency(cursor);
  if (has_currency) {
    skip_space(cursor);
    sign = sign != '\0' ? sign : take_sign_or_bracket(cursor);
  }
  if (sign == '(' && cursor.rest().starts_with('0') && Cursor(cursor).digits().size() > 1) {
    return std::nullopt;  // (030) is a dialling code.
  }
  SpeltNumber number{sign == '-' || sign == '(' ? "-" : ""};
  const bool is_grouped = take_whole_part(cursor, mark, number.digits);
  if (cursor.skip(mark)) {
    const std::string_view decimals = cursor.digits();
    cursor.expect(mark == '.' || !decimals.empty());
    number.digits += decimals;
    number.exponent = -std::ssize(decimals);
    number.looks_whole = false;
  }
  if (!cursor.matches() || number.digits.empty() || number.digits == "-") {
    return std::nullopt;
  }
  if (!is_grouped && cursor.one_of("eE") != '\0') {
    number.exponent += take_exponent(cursor);
    number.looks_whole = false;
  }
  if (sign == '\0' && !number.looks_whole && cursor.rest() == "-") {
    number.digits.insert(0, 1, cursor.one_of("-"));  // as SAP writes a credit
  }
  take_ending(cursor, has_currency, sign == '(', number);
  return cursor.matched_all() ? std::optional(number) : std::nullopt;
}

}  // namespace quern::detail
