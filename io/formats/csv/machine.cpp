#include "formats/csv/machine.h"

#include "columns/names.h"

namespace quern::detail {
namespace {

char unescape(char c) {
  switch (c) {
    case '0': return '\0';
    case 'b': return '\b';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'Z': return '\x1A';
    default: return c;
  }
}

std::string_view unquote(std::string_view raw, const Dialect& dialect, std::string& out) {
  out.clear();
  bool inside = raw[0] == dialect.quote;
  for (std::size_t i = inside ? 1 : 0; i < raw.size(); ++i) {
    const bool has_next = i + 1 < raw.size();
    if (raw[i] == dialect.escape && has_next) {
      out += unescape(raw[++i]);
    } else if (!inside || raw[i] != dialect.quote) {
      out += raw[i];
    } else if (has_next && raw[i + 1] == dialect.quote) {
      out += raw[++i];
    } else {
      inside = false;
    }
  }
  return out;
}

}  // namespace

Machine::Machine(const Dialect& dialect) : delimiter_(dialect.delimiter) {
  const auto classify = [this](std::optional<char> byte, Kind kind) {
    if (byte) {
      kinds_[static_cast<unsigned char>(*byte)] = kind;
    }
  };
  classify(' ', dialect.spaces == Dialect::Spaces::Kept ? Kind::Other : Kind::Space);
  classify(dialect.comment, Kind::Comment);
  classify(dialect.escape, Kind::Escape);
  classify(dialect.quote, Kind::Quote);
  classify(dialect.delimiter, Kind::Delimiter);
  classify('\n', Kind::LineEnd);
  classify('\r', Kind::LineEnd);
  for (std::size_t state = 0; state < state_count; ++state) {
    for (std::size_t kind = 0; kind < kind_count; ++kind) {
      table_[state][kind] = transition(dialect, static_cast<State>(state), static_cast<Kind>(kind));
    }
  }
}

State Machine::transition(const Dialect& dialect, State state, Kind kind) {
  switch (state) {
    case State::EscapedOutside: return State::Unquoted;
    case State::EscapedInside: return State::Quoted;
    case State::Spoiled:
    case State::Comment: return kind == Kind::LineEnd ? State::RowStart : state;
    case State::Quoted:
      if (kind == Kind::Quote) {
        return State::QuoteSeen;
      }
      return kind == Kind::Escape ? State::EscapedInside : state;
    default: break;
  }
  const bool at_start = state == State::RowStart || state == State::FieldStart;
  const bool past_quote = state == State::QuoteSeen || state == State::AfterQuote;
  if (kind == Kind::Delimiter) {
    return State::FieldStart;
  }
  if (kind == Kind::LineEnd) {
    return State::RowStart;
  }
  if (kind == Kind::Quote && (at_start || state == State::QuoteSeen)) {
    return State::Quoted;
  }
  if ((kind == Kind::Space || kind == Kind::Return) && state != State::Unquoted) {
    return at_start ? State::FieldStart : State::AfterQuote;
  }
  if (kind == Kind::Comment && state == State::RowStart) {
    return State::Comment;
  }
  if (past_quote && !dialect.text_may_follow_quote) {
    return State::Spoiled;
  }
  return kind == Kind::Escape ? State::EscapedOutside : State::Unquoted;
}

State Machine::advance(State state, std::string_view text) const {
  for (const char& byte : text) {
    state = next(state, &byte);
  }
  return state;
}

Decoded decode_field(std::string_view raw, const Dialect& dialect, std::string& scratch) {
  std::string_view text = dialect.spaces == Dialect::Spaces::Kept ? raw : trim_spaces(raw);
  if (text.empty() || (text.size() == 2 && text[0] == dialect.escape && text[1] == 'N')) {
    return {{}, true};
  }
  if (text[0] == dialect.quote ||
      (dialect.escape && text.find(*dialect.escape) != std::string_view::npos)) {
    text = unquote(text, dialect, scratch);
  }
  if (dialect.unwraps_formulas && text.size() >= 3 && text.starts_with("=\"") &&
      text.find('"', 2) == text.size() - 1) {
    return {text.substr(2, text.size() - 3), false, true};
  }
  return {dialect.spaces == Dialect::Spaces::Dropped ? trim_spaces(text) : text, false};
}

}  // namespace quern::detail
