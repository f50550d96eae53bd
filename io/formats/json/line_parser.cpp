#include "formats/json/line_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "columns/long_text.h"
#include "framing/format.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

namespace json = simdjson::ondemand;
using ValueKind = JsonValue::Kind;

static_assert(record_padding >= simdjson::SIMDJSON_PADDING);

// The word that starts at `text`, if one does. Python writes NaN and Infinity.
[[gnu::noinline]] std::string_view word_at(const char* text, const char* end) {
  const auto after_digits = [end](const char* first) -> const char* {
    const char* last = std::find_if(first, end, [](char byte) { return byte < '0' || byte > '9'; });
    return last > first ? last : nullptr;
  };
  const char* digits = text + (*text == '-' ? 1 : 0);
  if (const char* last = after_digits(digits)) {
    last = *digits == '0' ? digits + 1 : last;
    last = last < end && *last == '.' ? after_digits(last + 1) : last;
    if (last != nullptr && last < end && (*last | 0x20) == 'e') {
      last = after_digits(std::min(end, last + (last[1] == '+' || last[1] == '-' ? 2 : 1)));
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

JsonValue plain_value(std::uint32_t key, std::size_t begin, std::size_t end, ValueKind kind) {
  return {key, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end), kind};
}

unsigned bit_of(ValueKind kind) { return 1U << static_cast<unsigned>(kind); }

bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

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
    parser_.gaps_.emplace_back(std::string_view(done_, line_.data() + line_.size()));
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
    parser_.gaps_.emplace_back(std::string_view(done_, token.data()));
    done_ = token.data() + token.size();
    return true;
  }

  LineParser& parser_;
  std::string_view line_;
  const char* done_;  // the end of the last value
  std::string path_;
};

LineParser::Gap::Gap(std::string_view between) : text(between) {
  const std::size_t size = std::min(text.size(), sizeof start);
  std::memcpy(start.data(), text.data(), size);
  std::memset(mask.data(), 0xFF, size);
}

[[gnu::always_inline]] inline bool LineParser::Gap::is_at(const char* at, const char* end) const {
  return (((bits_at<std::uint64_t>(at) ^ start[0]) & mask[0]) |
          ((bits_at<std::uint64_t>(at + 8) ^ start[1]) & mask[1])) == 0 &&
         text.size() <= static_cast<std::size_t>(end - at) &&
         (text.size() <= sizeof start || std::memcmp(at, text.data(), text.size()) == 0);
}

LineParser::LineParser(std::string_view block, const JsonKeys& known)
    : block_(block),
      known_(known),
      is_utf8_(simdjson::validate_utf8(block.data(), block.size())),
      ends_(block) {}

template <class Take>
[[gnu::always_inline]] inline bool LineParser::pass_line_like_model(Take take) {
  const char* const block = block_.data();
  const std::size_t size = block_.size();
  const char* const end = block + size;
  std::size_t at = next_;
  if (gaps_.empty() || at >= size) {
    return false;
  }
  const Gap* const last = &gaps_.back();
  std::size_t index = 0;
  for (const Gap* gap = gaps_.data(); gap != last; ++gap, ++index) {
    if (!gap->is_at(block + at, end)) [[unlikely]] {
      return false;
    }
    const std::size_t begin = at + gap->text.size();
    bool is_taken = false;
    if (block[begin] == '"' && begin < size) {
      at = ends_.of_string(begin + 1);
      is_taken = at < size && block[at] == '"' && take(index, begin + 1, at, ValueKind::String);
      ++at;
    } else if (at = ends_.of_number(begin); at != begin && (block[at] | 0x20) != 'e') [[likely]] {
      is_taken = take(index, begin, at, ValueKind::Word);
    } else if (const std::string_view word = word_at(block + begin, end); !word.empty()) {
      at = begin + word.size();
      is_taken = take(index, begin, at, kind_of_word(word));
    }
    if (!is_taken) [[unlikely]] {
      return false;
    }
  }
  if (!last->is_at(block + at, end)) {
    return false;
  }
  at += last->text.size();
  if (at < size && !is_line_end(block[at])) {
    return false;
  }
  line_ = {block + next_, at - next_};
  next_ = at + (block[at] == '\r' && block[at + 1] == '\n' ? 2 : 1);
  return true;
}

bool LineParser::next() {
  const auto take = [this](std::size_t index, std::size_t begin, std::size_t end, ValueKind kind) {
    values_[index] = plain_value(values_[index].key, begin, end, kind);
    return true;
  };
  do {
    if (next_ >= block_.size()) {
      return false;
    }
    if (pass_line_like_model(take)) {
      note_kinds();
      return true;
    }
    std::size_t end = ends_.of_string(next_);
    while (end < block_.size() && !is_line_end(block_[end])) {
      end = ends_.of_string(end + 1);
    }
    line_ = block_.substr(next_, end - next_);
    next_ = end + 1;
  } while (line_.empty() || (line_[0] != '{' && without_last_spaces(line_).empty()));
  problem_.clear();
  values_.clear();
  gaps_.clear();
  if (Walk(*this).run() && is_utf8_) {
    note_kinds();
  } else {
    gaps_.clear();
  }
  return true;
}

void LineParser::note_kinds() {
  for (std::size_t index = 0; index < values_.size(); ++index) {
    gaps_[index].kinds_after |= bit_of(values_[index].kind);
  }
}

void LineParser::skip_alike() {
  const auto is_seen = [gaps = gaps_.data()](std::size_t index, std::size_t, std::size_t,
                                             ValueKind kind) {
    return (gaps[index].kinds_after & bit_of(kind)) != 0;
  };
  while (pass_line_like_model(is_seen)) {
  }
}

void LineParser::take_alike(std::span<JsonValue* const> columns, std::size_t most_lines,
                            std::vector<std::string_view>& lines) {
  std::size_t row = lines.size();
  const auto take = [&row, columns](std::size_t index, std::size_t begin, std::size_t end,
                                    ValueKind kind) {
    if (columns[index] != nullptr) {
      columns[index][row] = plain_value(0, begin, end, kind);
    }
    return true;
  };
  for (; row < most_lines; ++row) {
    if (!pass_line_like_model(take)) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        take(index, 0, 0, ValueKind::Null);
      }
      return;
    }
    lines.emplace_back(line_.data(), line_.size());
  }
}

std::uint32_t LineParser::key_of(std::string_view name) {
  const std::optional<std::uint32_t> known = known_.find(name);
  return known ? *known : static_cast<std::uint32_t>(known_.size()) + others_.add(name);
}

}  // namespace quern::detail
