#pragma once

// The grammar of delimited text, a byte at a time. Every faster route is held to it.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "formats/csv/layout.h"

namespace quern::detail {

enum class State : std::uint8_t {
  RowStart,
  FieldStart,
  Unquoted,
  Quoted,
  QuoteSeen,   ///< which either closes the field or is the first of a pair
  AfterQuote,  ///< in the spaces after a closing quote
  Spoiled,     ///< by text after a closing quote, up to the line's end
  Comment,
  EscapedOutside,
  EscapedInside,
};
constexpr std::size_t state_count = 10;

class Machine {
 public:
  explicit Machine(const Dialect& dialect);

  /// The state after `*byte`. It reads the next byte too, as CR ends a row only if no LF follows.
  State next(State state, const char* byte) const {
    const Kind kind =
        *byte == '\r' && byte[1] == '\n' ? Kind::Return : kinds_[static_cast<unsigned char>(*byte)];
    return table_[static_cast<std::size_t>(state)][static_cast<std::size_t>(kind)];
  }

  /// The state after all of `text`, which a readable byte follows.
  State advance(State state, std::string_view text) const;

  /// Whether `byte`, which led to `state`, ends a field.
  bool ends_field(State state, char byte) const {
    return state == State::RowStart || (state == State::FieldStart && byte == delimiter_);
  }

 private:
  enum class Kind : std::uint8_t {
    Other,
    Delimiter,
    LineEnd,
    Return,
    Quote,
    Space,
    Escape,
    Comment
  };
  static constexpr std::size_t kind_count = 8;

  static State transition(const Dialect& dialect, State state, Kind kind);

  char delimiter_;
  std::array<Kind, 256> kinds_{};
  std::array<std::array<State, kind_count>, state_count> table_{};
};

struct Decoded {
  std::string_view text;
  bool is_null;  ///< an unquoted empty field, or the dialect's mark for null
  bool was_formula = false;
};

/// The text of a field, less its quotes, escapes and dropped spaces. It may lie in `scratch`.
Decoded decode_field(std::string_view raw, const Dialect& dialect, std::string& scratch);

}  // namespace quern::detail
