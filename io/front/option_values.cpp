#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "quern/error.h"
#include "quern/options.h"

namespace quern {
namespace {

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> bytes_in_unit(std::string unit) {
  for (char& c : unit) {
    c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  }
  std::uint64_t bytes = 1;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    if (unit == prefix || unit == prefix + "B" || (bytes > 1 && unit == prefix + "IB")) {
      return bytes;
    }
    bytes *= 1024;
  }
  return std::nullopt;
}

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

}  // namespace

std::uint64_t parse_count(std::string_view text, std::uint64_t least) {
  const auto count = whole_number(text);
  if (!count || *count < least) {
    throw Error::usage(
        fmt::format("{} is not a whole number from {} to 2^64 - 1", in_quotes(text), least));
  }
  return *count;
}

double parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
    throw Error::usage(in_quotes(text) + " is not a number", "write one like 0.04");
  }
  return number;
}

std::uint64_t parse_size(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto count = whole_number(digits);
  const auto unit = bytes_in_unit(std::string(text.substr(digits.size())));
  if (!count || !unit || *count == 0 ||
      *count > std::numeric_limits<std::uint64_t>::max() / *unit) {
    throw Error::usage(in_quotes(text) + " is not a size",
                       "write a whole number from 1 up, in bytes or with K, M, G or T, as in 512M");
  }
  return *count * *unit;
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    if (items.emplace_back(trimmed(text.substr(begin, end - begin))).empty()) {
      throw Error::usage(fmt::format("item {} of {} is empty", items.size(), in_quotes(text)));
    }
    begin = end + 1;
  }
  return items;
}

Assignment parse_assignment(std::string_view text, std::size_t equals, std::string_view form) {
  Assignment sides;
  if (equals != std::string_view::npos) {
    sides = {trimmed(text.substr(0, equals)), trimmed(text.substr(equals + 1))};
  }
  if (sides.name.empty() || sides.value.empty()) {
    throw Error::usage(fmt::format("{} is not of the form {}", in_quotes(text), form));
  }
  return sides;
}

ImportMode parse_mode(const std::string& text) {
  const std::map<std::string, ImportMode> modes = {{"safe", ImportMode::Safe},
                                                   {"append", ImportMode::Append},
                                                   {"replace", ImportMode::Replace},
                                                   {"upsert", ImportMode::Upsert}};
  if (!modes.contains(text)) {
    throw Error::usage("the mode is safe, append, replace or upsert, not " + in_quotes(text));
  }
  return modes.at(text);
}

Setter store(std::string& target) {
  return [&target](const std::string& value) { target = value; };
}

Setter turn_on(bool& target) {
  return [&target](const std::string&) { target = true; };
}

Setter append(std::vector<std::string>& target) {
  return [&target](const std::string& value) { target.push_back(value); };
}

Setter append_list(std::vector<std::string>& target) {
  return [&target](const std::string& value) {
    const std::vector<std::string> items = parse_list(value);
    target.insert(target.end(), items.begin(), items.end());
  };
}

}  // namespace quern
