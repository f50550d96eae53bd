#pragma once

// A line of JSON to its keys and values. A nested object's keys are joined to its own by a dot.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/value_ends.h"

namespace quern::detail {

/// Keys, numbered from 0.
class JsonKeys {
 public:
  std::size_t size() const { return names_.size(); }
  const std::string& operator[](std::size_t key) const { return names_[key]; }
  const std::vector<std::string>& names() const { return names_; }

  std::optional<std::uint32_t> find(std::string_view name) const;
  /// Its number, whether it is new or not.
  std::uint32_t add(std::string_view name);

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t, std::less<>> numbers_;
};

struct JsonValue {
  /// An empty object is null. A Word is a number or a boolean.
  enum class Kind : std::uint8_t { Null, Word, String, Array };

  std::uint32_t key = 0;
  /// In the block, less a string's quotes; or if it had escapes, in `unescaped()`.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  Kind kind = Kind::Null;
  bool had_escapes = false;
};

/// Goes through the lines of one block, which is padded as a RecordBytes is.
///
/// simdjson parses a line. Most that follow differ from it only in their values, and those are
/// compared with it instead, which accepts nothing that simdjson would not.
class LineParser {
 public:
  /// Keys that are not `known` are numbered after those.
  LineParser(std::string_view block, const JsonKeys& known);

  /// Moves to the next line that is not blank, if there is one.
  bool next();

  // Both pass the lines that follow and have the last one's keys, which is much quicker.

  /// Stops before a kind of value that `next` has not shown for its key.
  void skip_alike();
  /// Adds to `lines` up to a size of `most_lines`. A line's values go to its row of `columns`,
  /// which has an entry, or null, for each of `values()`. Their `key` is not set.
  void take_alike(std::span<JsonValue* const> columns, std::size_t most_lines,
                  std::vector<std::string_view>& lines);

  std::string_view line() const { return line_; }
  /// Why it is bad; empty if it is not.
  const std::string& problem() const { return problem_; }
  /// Of a good line.
  std::span<const JsonValue> values() const { return values_; }

  const std::string& name_of(std::uint32_t key) const {
    return key < known_.size() ? known_[key] : others_[key - known_.size()];
  }
  std::string_view text_of(const JsonValue& value) const {
    return {(value.had_escapes ? unescaped_.data() : block_.data()) + value.begin,
            value.end - value.begin};
  }

 private:
  class Walk;

  /// What stands before a value of the model, the last line that was parsed, or after the last.
  struct Gap {
    explicit Gap(std::string_view between);
    bool is_at(const char* at, const char* end) const;

    std::string_view text;
    std::array<std::uint64_t, 2> start{};
    std::array<std::uint64_t, 2> mask{};
    unsigned kinds_after = 0;  // a bit for each kind that `next` has shown
  };

  /// `take` gets each value's index, bounds and kind, and may refuse the line.
  template <class Take>
  bool pass_line_like_model(Take take);
  void note_kinds();
  std::uint32_t key_of(std::string_view name);

  std::string_view block_;
  const JsonKeys& known_;
  JsonKeys others_;
  bool is_utf8_;
  ValueEnds ends_;
  std::size_t next_ = 0;

  std::string_view line_;
  std::string problem_;
  std::vector<JsonValue> values_;
  std::string unescaped_;
  std::vector<Gap> gaps_;                // none if there is no model
  std::vector<std::size_t> last_lines_;  // by key, the end of the last line that had it
};

}  // namespace quern::detail
