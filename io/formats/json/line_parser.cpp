#include "formats/json/line_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "columns/long_text.h"
#include "framing/format.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

namespace json = simdjson::ondemand;
using ValueKind = JsonValue::Kind;

static_assert(record_padding >= simdjson::SIMDJSON_PADDING);

constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
constexpr std::uint64_t top_bits = 0x80 * each_byte;

// The first byte from `text` on that `marks` gives its top bit, or `end`. It reads past that.
template <class Marks>
const char* first_marked(const char* text, const char* end, Marks marks) {
  for (; text < end; text += sizeof(std::uint64_t)) {
    if (const std::uint64_t marked = marks(bits_at<std::uint64_t>(text)) & top_bits; marked != 0) {
      return std::min(end, text + std::countr_zero(marked) / 8);
    }
  }
  return end;
}

// Right up to the first byte that it marks.
std::uint64_t bytes_under(std::uint64_t bytes, std::uint64_t limit) {
  return (bytes - limit * each_byte) & ~bytes;
}

// At a quote, a backslash or a control character.
const char* end_of_plain_string(const char* text, const char* end) {
  return first_marked(text, end, [](std::uint64_t bytes) {
    return bytes_under(bytes ^ '"' * each_byte, 1) | bytes_under(bytes ^ '\\' * each_byte, 1) |
           bytes_under(bytes, ' ');
  });
}

// The word that starts at `text`, if one does. Python writes NaN and Infinity.
[[gnu::always_inline]] inline std::string_view word_at(const char* text, const char* end) {
  const auto after_digits = [end](const char* first) -> const char* {
    const char* last = first_marked(first, end, [](std::uint64_t bytes) {
      return bytes_under(bytes, '0') | (bytes + (0x7F - '9') * each_byte) | bytes;
    });
    return last > first ? last : nullptr;
  };
  const char* digits = text + (*text == '-' ? 1 : 0);
  if (const char* last = after_digits(digits)) {
    last = *digits == '0' ? digits + 1 : last;
    last = last < end && *last == '.' ? after_digits(last + 1) : last;
    if (last != nullptr && last < end && (*last | 0x20) == 'e') {
      last = after_digits(last + (last[1] == '+' || last[1] == '-' ? 2 : 1));
    }
    return last != nullptr ? std::string_view(text, last) : std::string_view();
  }
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (std::string_view(text, end).starts_with(word)) {
      return {text, word.size()};
    }
  }
  return {};
}

ValueKind kind_of_word(std::string_view word) {
  return (word[0] | 0x20) == 'n' ? ValueKind::Null : ValueKind::Word;
}

bool starts_with_gap(const char* text, const char* end, std::string_view gap) {
  if (static_cast<std::size_t>(end - text) < gap.size()) {
    return false;
  }
  std::uint64_t differences = 0;
  for (std::size_t at = 0; at < gap.size(); at += sizeof differences) {
    differences |= (bits_at<std::uint64_t>(text + at) ^ bits_at<std::uint64_t>(gap.data() + at))
                   << 8 * (at + sizeof differences - std::min(gap.size(), at + sizeof differences));
  }
  return differences == 0;
}

std::string_view without_last_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace

std::optional<std::uint32_t> JsonKeys::find(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint32_t JsonKeys::add(std::string_view name) {
  if (const auto known = find(name)) {
    return *known;
  }
  return numbers_.emplace(names_.emplace_back(name), numbers_.size()).first->second;
}

/// One line through simdjson. Its steps return false once the line has a problem.
class LineParser::Walk {
 public:
  explicit Walk(LineParser& parser) : parser_(parser), line_(parser.line_), done_(line_.data()) {}

  bool run() {
    thread_local json::parser library;
    json::document document;
    json::object object;
    if (line_[line_.find_first_not_of(" \t")] != '{') {
      return fail("the line is not a JSON object: " + in_quotes(line_));
    }
    if (!ok(library.iterate(line_.data(), line_.size(), line_.size() + record_padding)
                .get(document)) ||
        !ok(document.get_object().get(object)) || !members(object, 0, false)) {
      return false;
    }
    parser_.gaps_.emplace_back(done_, line_.data() + line_.size());
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS ||
           fail("more follows the line's JSON object: " + in_quotes(line_));
  }

 private:
  bool fail(std::string problem) {
    parser_.problem_ = std::move(problem);
    return false;
  }

  bool ok(simdjson::error_code code) {
    return code == simdjson::SUCCESS ||
           fail((code == simdjson::UTF8_ERROR ? "the line is not UTF-8: "
                                              : "the line is not valid JSON: ") +
                in_quotes(line_));
  }

  bool members(json::object& object, std::size_t depth, bool is_in_array) {
    const std::size_t outer = path_.size();
    for (auto member : object) {
      std::string_view key;
      json::value inner;
      if (!ok(member.unescaped_key().get(key)) || !ok(member.value().get(inner))) {
        return false;
      }
      path_.append(depth == 0 ? 0 : 1, '.').append(key);
      if (!value(inner, depth + 1, is_in_array)) {
        return false;
      }
      path_.resize(outer);
    }
    return true;
  }

  // Only the array itself is a value, but all within it is checked.
  bool elements(json::value& inner, std::size_t depth) {
    json::array array;
    if (!ok(inner.get_array().get(array))) {
      return false;
    }
    for (auto element : array) {
      json::value each;
      if (!ok(element.get(each)) || !value(each, depth + 1, true)) {
        return false;
      }
    }
    return true;
  }

  bool value(json::value& inner, std::size_t depth, bool is_in_array) {
    constexpr std::size_t deepest = 100;
    const std::string_view token = without_last_spaces(inner.raw_json_token());
    if (depth > deepest) {
      return fail("the line is nested deeper than the limit of 100");
    }
    if (token.empty()) {
      return ok(simdjson::TAPE_ERROR);
    }
    if (token[0] == '"') {
      std::string_view text;
      return ok(inner.get_string().get(text)) && (is_in_array || add_string(token, text));
    }
    if (token[0] != '{' && token[0] != '[') {
      const bool is_word =
          word_at(token.data(), token.data() + token.size()).size() == token.size();
      return is_word ? is_in_array || add(token, kind_of_word(token)) : ok(simdjson::TAPE_ERROR);
    }
    const std::size_t before = parser_.values_.size();
    json::object object;
    const char* after = nullptr;
    if (token[0] == '['
            ? !elements(inner, depth)
            : !ok(inner.get_object().get(object)) || !members(object, depth, is_in_array)) {
      return false;
    }
    return is_in_array || parser_.values_.size() != before ||
           (ok(inner.current_location().get(after)) &&
            add(without_last_spaces({token.data(), after}),
                token[0] == '[' ? ValueKind::Array : ValueKind::Null));
  }

  bool add_string(std::string_view token, std::string_view text) {
    if (!add(token, ValueKind::String)) {
      return false;
    }
    JsonValue& added = parser_.values_.back();
    added.had_escapes = text.size() + 2 != token.size();
    added.begin =
        added.had_escapes ? static_cast<std::uint32_t>(parser_.unescaped_.size()) : added.begin + 1;
    added.end = added.begin + static_cast<std::uint32_t>(text.size());
    parser_.unescaped_ += added.had_escapes ? text : "";
    return true;
  }

  bool add(std::string_view token, ValueKind kind) {
    const std::uint32_t key = parser_.key_of(path_);
    std::vector<std::size_t>& last_lines = parser_.last_lines_;
    last_lines.resize(std::max<std::size_t>(last_lines.size(), key + 1));
    if (std::exchange(last_lines[key], parser_.next_) == parser_.next_) {
      return fail("the line has the key " + in_quotes(path_) + " twice");
    }
    const auto begin = static_cast<std::uint32_t>(token.data() - parser_.block_.data());
    parser_.values_.push_back({key, begin, begin + static_cast<std::uint32_t>(token.size()), kind});
    parser_.gaps_.emplace_back(done_, token.data());
    done_ = token.data() + token.size();
    return true;
  }

  LineParser& parser_;
  std::string_view line_;
  const char* done_;  // the end of the last value
  std::string path_;
};

LineParser::LineParser(std::string_view block, const JsonKeys& known)
    : block_(block),
      known_(known),
      is_utf8_(simdjson::validate_utf8(block.data(), block.size())),
      has_returns_(block.find('\r') != std::string_view::npos) {}

bool LineParser::next() {
  do {
    if (next_ >= block_.size()) {
      return false;
    }
    line_ = block_.substr(next_, block_.find('\n', next_) - next_);
    line_ = has_returns_ ? line_.substr(0, line_.find('\r')) : line_;
    next_ += line_.size() + 1;
  } while (line_.empty() || (line_[0] != '{' && without_last_spaces(line_).empty()));
  if (gaps_.empty() || !is_utf8_ || !matches_model()) {
    problem_.clear();
    values_.clear();
    gaps_.clear();
    if (!Walk(*this).run()) {
      gaps_.clear();
    }
  }
  return true;
}

bool LineParser::matches_model() {
  const char* text = line_.data();
  const char* const end = text + line_.size();
  const char* const block = block_.data();
  const std::string_view* gap = gaps_.data();
  for (JsonValue& value : values_) {
    if (!starts_with_gap(text, end, *gap)) {
      return false;
    }
    text += gap++->size();
    const bool is_string = *text == '"';
    const std::string_view token =
        is_string && text < end ? std::string_view(text + 1, end_of_plain_string(text + 1, end))
                                : word_at(text, end);
    text = token.data() + token.size();
    if (is_string ? text == nullptr || text == end || *text++ != '"' : token.empty()) {
      return false;
    }
    value.begin = static_cast<std::uint32_t>(token.data() - block);
    value.end = value.begin + static_cast<std::uint32_t>(token.size());
    value.kind = is_string ? ValueKind::String : kind_of_word(token);
    value.had_escapes = false;
  }
  return text + gap->size() == end && starts_with_gap(text, end, *gap);
}

std::uint32_t LineParser::key_of(std::string_view name) {
  const std::optional<std::uint32_t> known = known_.find(name);
  return known ? *known : static_cast<std::uint32_t>(known_.size()) + others_.add(name);
}

}  // namespace quern::detail
