#include "expr/tokens.h"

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

Token read_quoted(std::string_view source, std::size_t begin) {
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
  throw point_into(Error::usage("this quote is never closed"), source, begin);
}

Token read_token(std::string_view source, std::size_t begin) {
  const std::string_view rest = source.substr(begin);
  const auto token = [&](Token::Kind kind, std::size_t length) {
    return Token{kind, std::string(rest.substr(0, length)), begin, begin + length};
  };
  if (rest[0] == '\'' || rest[0] == '"') {
    return read_quoted(source, begin);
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
  for (const std::string_view pair : {"<=", ">=", "<>", "!=", "==", "||"}) {
    if (rest.starts_with(pair)) {
      return token(Token::Kind::Symbol, 2);
    }
  }
  return token(Token::Kind::Symbol, 1);
}

std::string enclose(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) {
    out.append(c == quote ? 2 : 1, c);
  }
  return out + quote;
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  if (!is_utf8(source)) {
    throw Error::usage(in_quotes(source) + " is not UTF-8");
  }
  std::vector<Token> tokens;
  std::size_t at = 0;
  while ((at = source.find_first_not_of(" \t\r\n", at)) != std::string_view::npos) {
    tokens.push_back(read_token(source, at));
    at = tokens.back().end;
  }
  tokens.push_back({Token::Kind::End, "", source.size(), source.size()});
  return tokens;
}

bool is_keyword(std::string_view word) {
  constexpr auto keywords =
      std::to_array<std::string_view>({"and", "or", "not", "in", "between", "like", "is", "null",
                                       "true", "false", "case", "when", "then", "else", "as"});
  return std::ranges::any_of(keywords,
                             [word](auto keyword) { return equal_ignoring_case(word, keyword); });
}

Error point_into(const Error& error, std::string_view source, std::size_t offset) {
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
  const auto width = std::ranges::count_if(before, [](char c) { return !is_continuation(c); });
  return Error(
      error.marked(),
      fmt::format("  {}{}{}\n    {:>{}}", before, printable(source.substr(offset, end - offset)),
                  end < source.size() ? "..." : "", "^", width + 1),
      error.kind());
}

}  // namespace quern::detail

std::string quern::quote_name(std::string_view name) {
  const bool is_plain = !name.empty() && !detail::is_digit(name[0]) && !detail::is_keyword(name) &&
                        std::ranges::all_of(name, detail::is_word_character);
  return is_plain ? std::string(name) : detail::enclose(name, '"');
}

std::string quern::quote_text(std::string_view text) { return detail::enclose(text, '\''); }
