#include "quern/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "columns/utf8.h"

namespace quern {
namespace {

std::string join_lines(std::string_view cause, std::string_view hint) {
  return hint.empty() ? std::string(cause) : fmt::format("{}\n  {}", cause, hint);
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  return first < 0x20 || first == 0x7F ||
         (first == 0xC2 && static_cast<unsigned char>(character[1]) < 0xA0);
}

void append_escaped(std::string& out, char byte) {
  switch (byte) {
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default: out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

// A mark is `mark_start`, a digit for the form, and then the name, the value and the input, each as
// its length, a colon and its bytes. So a value may hold any bytes.
constexpr char mark_start = '\x01';

std::optional<std::string> take_mark_field(std::string_view& text) {
  std::size_t size = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), size);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (failure != std::errc() || !text.starts_with(':') || size >= text.size()) {
    return std::nullopt;
  }
  std::string field(text.substr(1, size));
  text.remove_prefix(1 + size);
  return field;
}

// Removes a mark from the start of `text`, if a whole one is there.
std::optional<Setting> take_mark(std::string_view& text) {
  if (text.size() < 2 || text[0] != mark_start || text[1] < '0' ||
      text[1] > '0' + static_cast<int>(Setting::Form::Operation)) {
    return std::nullopt;
  }
  Setting named{.name = {}, .form = static_cast<Setting::Form>(text[1] - '0')};
  std::string_view rest = text.substr(2);
  for (std::string* field : {&named.name, &named.value, &named.input}) {
    std::optional<std::string> taken = take_mark_field(rest);
    if (!taken) {
      return std::nullopt;
    }
    *field = std::move(*taken);
  }
  text = rest;
  return named;
}

std::string cpp_value(const Setting& named) {
  const bool is_number = named.value.find_first_not_of("0123456789") == std::string::npos;
  if (named.form == Setting::Form::Switch || (named.form == Setting::Form::Word && is_number)) {
    return printable(named.value);
  }
  std::string escaped;
  for (const char c : named.value) {
    escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return named.form == Setting::Form::Data ? in_quotes(escaped)
                                           : fmt::format("\"{}\"", printable(escaped));
}

std::string cpp_spelling(const Setting& named) {
  const std::string name =
      printable(named.input.empty() ? named.name : named.input + "." + named.name);
  if (named.form == Setting::Form::Operation) {
    return name + "()";
  }
  return named.value.empty() && named.form == Setting::Form::Word
             ? fmt::format("`{}`", name)
             : fmt::format("{} = {}", name, cpp_value(named));
}

}  // namespace

std::string mark(const Setting& named) {
  return fmt::format("{}{}{}:{}{}:{}{}:{}", mark_start, static_cast<int>(named.form),
                     named.name.size(), named.name, named.value.size(), named.value,
                     named.input.size(), named.input);
}

std::string setting(std::string_view name, std::string_view value, Setting::Form form) {
  return mark({std::string(name), std::string(value), form});
}

std::string data_setting(std::string_view name, std::string_view value) {
  return setting(name, value, Setting::Form::Data);
}

std::string switch_setting(std::string_view name, bool is_on) {
  return setting(name, is_on ? "true" : "false", Setting::Form::Switch);
}

std::string operation(std::string_view name) { return setting(name, {}, Setting::Form::Operation); }

std::string spelled(std::string_view marked, const Speller& speller) {
  std::string text;
  while (!marked.empty()) {
    if (const std::optional<Setting> named = take_mark(marked)) {
      text += speller ? speller(*named) : cpp_spelling(*named);
    } else {
      const std::string_view plain = marked.substr(0, marked.find(mark_start, 1));
      text += plain;
      marked.remove_prefix(plain.size());
    }
  }
  return text;
}

Error::Error(std::string_view cause, std::string_view hint, Kind kind)
    : std::runtime_error(spelled(join_lines(cause, hint))),
      marked_(join_lines(cause, hint)),
      kind_(kind) {}

Error Error::usage(std::string_view cause, std::string_view hint) {
  return Error(cause, hint, Kind::Usage);
}

Error Error::at(std::string_view place) const {
  return Error(fmt::format("{}: {}", printable(place), marked_), {}, kind_);
}

Error Error::at(const Setting& place) const {
  return Error(fmt::format("{}: {}", mark(place), marked_), {}, kind_);
}

Error Error::for_input(std::string_view input, std::span<const std::string_view> options) const {
  const auto marked_anew = [&](Setting named) {
    if (named.input.empty() && std::ranges::count(options, named.name) != 0) {
      named.input = input;
    }
    return mark(named);
  };
  return Error(spelled(marked_, marked_anew), {}, kind_);
}

std::vector<Setting> Error::settings() const {
  std::vector<Setting> all;
  spelled(marked_, [&all](const Setting& named) {
    all.push_back(named);
    return std::string();
  });
  return all;
}

// A message may hold anything that the caller's code threw; only its line ends reach the terminal.
std::string report_of(const Error& error, const Speller& speller) {
  std::string message = "quern: ";
  const std::string text = spelled(error.marked(), speller);
  std::string_view rest = text;
  for (std::size_t end = 0; end != std::string_view::npos; rest.remove_prefix(end + 1)) {
    end = rest.find('\n');
    message += printable(rest.substr(0, end)) + "\n";
  }
  return message;
}

void rethrow_for_input(std::string_view input, std::span<const std::string_view> options) {
  try {
    throw;
  } catch (const Error& error) {
    const Error own = error.for_input(input, options);
    if (own.marked() == error.marked()) {
      throw;  // Its type may tell that all ranks have it.
    }
    throw Error(own);
  }
}

std::string marked_message(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) {
    return error->marked();
  }
  std::string text;
  for (const char c : std::string_view(exception.what())) {
    if (c == mark_start) {
      append_escaped(text, c);
    } else {
      text += c;
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = detail::utf8_length(text);
    if (length == 0 || is_control(text)) {
      append_escaped(out, text[0]);
      text.remove_prefix(1);
    } else {
      out += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return out;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = 60;
  if (text.size() <= shown) {
    return fmt::format("\"{}\"", printable(text));
  }
  while (shown > 56 && detail::is_continuation(text[shown])) {
    --shown;
  }
  return fmt::format("\"{}\"...", printable(text.substr(0, shown)));
}

}  // namespace quern
