#include "expr/syntax/tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "columns/utf8.h"
#include "quern/syntax.h"

namespace quern::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (lower(c) >= 'a' && lower(c) <= 'z') || (c & 0x80) != 0;
}

Token read_quoted(const Script& script, std::size_t begin) {
  const std::string_view source = script.text;
  const char quote = source[begin];
  std::string text;
  for (std::size_t at = begin + 1; at < source.size(); ++at) {
    if (source[at] == quote) {
      ++at;
      if (at == source.size() || source[at] != quote) {
        return {quote == '"' ? Token::Kind::QuotedName : Token::Kind::Text, text, begin, at};
      }
    }
    text += source[at];
  }
  throw point_into(Error::usage("this quote is never closed"), script, begin);
}

Token read_token(const Script& script, std::size_t begin) {
  const std::string_view rest = std::string_view(script.text).substr(begin);
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{kind, std::string(rest.substr(0, length)), begin, begin + length};
  };
  if (rest[0] == '\'' || rest[0] == '"') {
    return read_quoted(script, begin);
  }
  const bool is_number =
      is_digit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1]));
  std::size_t length = 0;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool in_number =
        is_number && (c == '.' || ((c == '+' || c == '-') && lower(rest[length - 1]) == 'e'));
    if (!is_word_character(c) && !in_number) {
      break;
    }
  }
  if (length != 0) {
    return token(is_number ? Token::Kind::Number : Token::Kind::Word, length);
  }
  for (const std::string_view pair : {"<=", ">=", "<>", "!=", "==", "||", "::", "//"}) {
    if (rest.starts_with(pair)) {
      return token(Token::Kind::Symbol, 2);
    }
  }
  return token(Token::Kind::Symbol, 1);
}

// They nest, as in the standard.
std::size_t after_block_comment(const Script& script, std::size_t begin) {
  std::size_t depth = 0;
  for (std::size_t at = begin; at + 1 < script.text.size();) {
    const std::string_view pair = std::string_view(script.text).substr(at, 2);
    depth += pair == "/*" ? 1U : 0U;
    at += pair == "/*" || pair == "*/" ? 2U : 1U;
    if (pair == "*/" && --depth == 0) {
      return at;
    }
  }
  throw point_into(Error::usage("this comment is never closed"), script, begin);
}

// Gives npos at the end.
std::size_t next_token(const Script& script, std::size_t at) {
  const std::string_view text = script.text;
  while ((at = text.find_first_not_of(" \t\r\n\f", at)) != std::string_view::npos &&
         script.is_sql) {
    if (text.substr(at, 2) == "--") {
      at = text.find_first_of("\r\n", at);
    } else if (text.substr(at, 2) == "/*") {
      at = after_block_comment(script, at);
    } else {
      break;
    }
  }
  return at;
}

template <class Words>
bool is_among_words(std::string_view word, const Words& words) {
  return std::ranges::any_of(words, [word](auto each) { return equal_ignoring_case(word, each); });
}

std::size_t width_of(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string caret_under(std::string_view source, std::size_t offset) {
  constexpr std::size_t context = 60;
  std::size_t begin = offset > context ? offset - context : 0;
  std::size_t end = std::min(source.size(), offset + context);
  while (begin > 0 && is_continuation(source[begin])) {
    --begin;
  }
  while (end < source.size() && is_continuation(source[end])) {
    ++end;
  }
  const std::string before =
      (begin > 0 ? "..." : "") + printable(source.substr(begin, offset - begin));
  return fmt::format("  {}{}{}\n    {:>{}}", before, printable(source.substr(offset, end - offset)),
                     end < source.size() ? "..." : "", "^", width_of(before) + 1);
}

std::string enclose(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) {
    out.append(c == quote ? 2 : 1, c);
  }
  return out + quote;
}

}  // namespace

std::vector<Token> tokenize(const Script& script) {
  if (!is_utf8(script.text)) {
    throw Error::usage(in_quotes(script.text) + " is not UTF-8");
  }
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = next_token(script, at)) != std::string_view::npos;) {
    tokens.push_back(read_token(script, at));
    at = tokens.back().end;
  }
  const std::size_t end = script.is_sql && !tokens.empty() ? tokens.back().end : script.text.size();
  tokens.push_back({Token::Kind::End, "", end, end});
  return tokens;
}

bool is_keyword(std::string_view word) {
  constexpr auto keywords =
      std::to_array<std::string_view>({"and", "or", "not", "in", "between", "like", "is", "null",
                                       "true", "false", "case", "when", "then", "else", "as"});
  return is_among_words(word, keywords);
}

bool is_sql_keyword(std::string_view word) {
  constexpr auto keywords = std::to_array<std::string_view>(
      {"all",   "anti",      "asof",       "collate", "cross",  "distinct", "except",
       "fetch", "for",       "from",       "full",    "group",  "having",   "ilike",
       "inner", "intersect", "into",       "isnull",  "join",   "lateral",  "left",
       "limit", "natural",   "notnull",    "offset",  "on",     "order",    "outer",
       "pivot", "qualify",   "positional", "right",   "select", "semi",     "similar",
       "union", "unpivot",   "using",      "where",   "window", "with",     "tablesample"});
  return is_keyword(word) || is_among_words(word, keywords);
}

Error point_into(const Error& error, const Script& script, std::size_t offset) {
  if (!script.is_sql) {
    const std::string place = script.name.empty() ? "" : script.name + ": ";
    return Error(place + error.marked(), caret_under(script.text, offset), error.kind());
  }
  const std::string_view before = std::string_view(script.text).substr(0, offset);
  const std::size_t begin = before.rfind('\n') + 1;
  std::string line = script.text.substr(begin, script.text.find_first_of("\r\n", offset) - begin);
  std::ranges::replace(line, '\t', ' ');
  return Error(fmt::format("{}{}line {}, column {}: {}", script.name,
                           script.name.empty() ? "" : ": ", std::ranges::count(before, '\n') + 1,
                           width_of(before.substr(begin)) + 1, error.marked()),
               caret_under(line, offset - begin), error.kind());
}

}  // namespace quern::detail

std::string quern::quote_name(std::string_view name) {
  const bool is_plain = !name.empty() && !detail::is_digit(name[0]) &&
                        !detail::is_sql_keyword(name) &&
                        std::ranges::all_of(name, detail::is_word_character);
  return is_plain ? std::string(name) : detail::enclose(name, '"');
}

std::string quern::quote_text(std::string_view text) { return detail::enclose(text, '\''); }
