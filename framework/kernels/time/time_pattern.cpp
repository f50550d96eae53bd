// Compiles a pattern, and formats by it. Reading is in time_pattern_parse.cpp.

#include <fmt/format.h>

#include <algorithm>

#include "columns/calendar.h"
#include "columns/names.h"
#include "kernels/time/time_pattern_parts.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

using Compiled = TimePattern::Compiled;
using Form = Compiled::Form;
using Part = Compiled::Part;
using Slot = Compiled::Slot;
using SlotCounts = std::array<std::size_t, Slot::None + 1>;

std::optional<Part> field_for(char letter, std::size_t count) {
  const auto width = static_cast<std::uint8_t>(count);
  const auto part = [=](bool valid, Form form, Slot slot, std::uint8_t most_digits = 0) {
    return valid ? std::optional(Part{form, slot, letter, width, width, most_digits})
                 : std::nullopt;
  };
  switch (letter) {
    case 'y': return part(count == 2 || count == 4, Form::Digits, Slot::Year, width);
    case 'M':
      return count <= 2
                 ? part(true, Form::Digits, Slot::Month, 2)
                 : part(count <= 4, count == 3 ? Form::ShortMonth : Form::LongMonth, Slot::Month);
    case 'd': return part(count <= 2, Form::Digits, Slot::Day, 2);
    case 'H':
    case 'h': return part(count <= 2, Form::Digits, Slot::Hour, 2);
    case 'm': return part(count <= 2, Form::Digits, Slot::Minute, 2);
    case 's': return part(count <= 2, Form::Digits, Slot::Second, 2);
    case 'S': return part(count <= 9, Form::Digits, Slot::Fraction, width);
    case 'a': return part(count == 1, Form::AmOrPm, Slot::Half);
    case 'X': return part(count <= 3, Form::Zone, Slot::Offset);
    default: return std::nullopt;
  }
}

// Returns how often the first letter of `rest` stands.
std::size_t add_field(std::string_view rest, std::vector<Part>& parts) {
  const std::size_t count = std::min(rest.find_first_not_of(rest[0]), rest.size());
  std::optional<Part> part = field_for(rest[0], count);
  if (!part) {
    throw Error(in_quotes(rest.substr(0, count)) + " means nothing in a time pattern",
                "use yyyy yy MMMM MMM MM M dd d HH H hh h a mm ss SSS X, and quote other letters");
  }
  if (part->slot == Slot::Fraction && !parts.empty() && parts.back().literal == ".") {
    part->least_digits = 1;  // After a point, trailing zeros may be left out.
  }
  parts.push_back(*part);
  return count;
}

std::vector<Part> split(std::string_view rest) {
  std::vector<Part> parts;
  bool quoted = false;
  while (!rest.empty()) {
    const char c = rest[0];
    std::size_t used = rest.starts_with("''") ? 2 : 1;
    if (c == '\'' && used == 1) {
      quoted = !quoted;
    } else if (!quoted && c != 'T' && lower(c) >= 'a' && lower(c) <= 'z') {
      used = add_field(rest, parts);
    } else {
      if (parts.empty() || parts.back().form != Form::Literal) {
        parts.emplace_back();
      }
      parts.back().literal += c;
    }
    rest.remove_prefix(used);
  }
  if (quoted) {
    throw Error("a quote in the time pattern is never closed");
  }
  return parts;
}

bool has_any(const SlotCounts& counts, Slot first, Slot last) {
  return std::any_of(&counts[first], &counts[last + 1], [](std::size_t n) { return n != 0; });
}

Type type_for(const SlotCounts& counts) {
  if (counts[Slot::Offset] != 0) {
    return Type::Instant;
  }
  if (!has_any(counts, Slot::Year, Slot::Day)) {
    return Type::Time;
  }
  return has_any(counts, Slot::Hour, Slot::Half) ? Type::Timestamp : Type::Date;
}

std::size_t padded_digits(const std::vector<Part>& parts) {
  std::size_t digits = 0;
  for (const Part& part : parts) {
    if (part.form != Form::Digits || (digits != 0 && part.least_digits != part.most_digits)) {
      return 0;
    }
    digits += part.most_digits;
  }
  return parts[0].letter == 'y' && parts[0].width == 4 ? 0 : digits;
}

std::string_view why_unreadable(const Compiled& pattern, const SlotCounts& counts) {
  if (std::any_of(counts.begin(), &counts[Slot::None], [](std::size_t n) { return n > 1; })) {
    return "has a field twice";
  }
  for (std::size_t slot = pattern.type == Type::Time ? Slot::Hour : Slot::Year;
       slot < Slot::Fraction; ++slot) {
    if (counts[slot] == 0 && counts[slot + 1] != 0) {
      constexpr auto lacks = std::to_array<std::string_view>(
          {"has no year", "has no month (MM; mm is the minute)", "has no day", "has no hour",
           "has no minute", "has no second"});
      return lacks[slot];
    }
  }
  if (pattern.has_12_hours != (counts[Slot::Half] != 0)) {
    return "needs hh and a together, or else HH";
  }
  if (pattern.type == Type::Instant && counts[Slot::Hour] == 0) {
    return "has an offset but no time of day";
  }
  const auto runs_on = [](const Part& part, const Part& next) {
    return part.least_digits < part.most_digits && next.form == Form::Digits;
  };
  const auto& parts = pattern.parts;
  return pattern.padded_digits == 0 && std::ranges::adjacent_find(parts, runs_on) != parts.end()
             ? "does not show where a number of one or two digits ends"
             : "";
}

Compiled compile(std::string_view text, std::uint32_t first_year) {
  if (first_year < 1 || first_year > 9900) {
    throw Error(fmt::format("two-digit years cannot start in the year {}", first_year),
                "choose one from 1 to 9900");
  }
  Compiled pattern{std::string(text), first_year, split(text)};
  SlotCounts counts{};
  for (const Part& part : pattern.parts) {
    ++counts[part.slot];
    pattern.has_short_year |= part.letter == 'y' && part.width == 2;
    pattern.has_12_hours |= part.letter == 'h';
  }
  if (!has_any(counts, Slot::Year, Slot::Offset)) {
    throw Error("the time pattern " + in_quotes(text) + " has no field",
                "a pattern looks like dd/MM/yyyy HH:mm");
  }
  pattern.type = type_for(counts);
  pattern.padded_digits = padded_digits(pattern.parts);
  pattern.unreadable = why_unreadable(pattern, counts);
  return pattern;
}

std::int64_t number_for(const Part& part, CivilDate date, std::int64_t nanos) {
  switch (part.letter) {
    case 'y': return part.width == 2 ? date.year % 100 : date.year;
    case 'M': return date.month;
    case 'd': return date.day;
    case 'H': return nanos / nanos_per_hour;
    case 'h': return (nanos / nanos_per_hour + 11) % 12 + 1;
    case 'm': return nanos / nanos_per_minute % 60;
    case 's': return nanos / nanos_per_second % 60;
    default: return nanos % nanos_per_second / Compiled::decimal_nanos[part.width];
  }
}

void append_digits(std::int64_t number, std::size_t width, std::string& out) {
  out.append(width == 1 && number > 9 ? 2 : width, '0');
  for (auto digit = out.rbegin(); number != 0; number /= 10) {
    *digit++ = static_cast<char>('0' + number % 10);
  }
}

}  // namespace

TimePattern::TimePattern(std::string_view pattern, std::uint32_t first_year)
    : compiled_(std::make_shared<const Compiled>(compile(pattern, first_year))) {}

const std::string& TimePattern::text() const { return compiled_->text; }
Type TimePattern::type() const { return compiled_->type; }

bool TimePattern::has_lone_minute() const {
  const auto has = [this](Slot slot) {
    return std::ranges::count(compiled_->parts, slot, &Part::slot) != 0;
  };
  return has(Slot::Minute) && !has(Slot::Hour) && (has(Slot::Year) || has(Slot::Day));
}

void TimePattern::expect_readable() const {
  if (!compiled_->unreadable.empty()) {
    throw Error(fmt::format("the time pattern {} {}", in_quotes(text()), compiled_->unreadable));
  }
}

void TimePattern::format(std::int64_t days, std::int64_t nanos, std::string& out) const {
  const CivilDate date = to_civil(days);
  for (const Part& part : compiled_->parts) {
    switch (part.form) {
      case Form::Digits: append_digits(number_for(part, date, nanos), part.width, out); break;
      case Form::Literal: out += part.literal; break;
      case Form::ShortMonth: out += Compiled::month_names[date.month - 1].substr(0, 3); break;
      case Form::LongMonth: out += Compiled::month_names[date.month - 1]; break;
      case Form::AmOrPm: out += nanos < 12 * nanos_per_hour ? "AM" : "PM"; break;
      case Form::Zone: out += 'Z'; break;
    }
  }
}

}  // namespace quern::detail
