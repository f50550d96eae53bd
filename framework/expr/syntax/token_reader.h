#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax/syntax.h"

namespace quern::detail {

/// A parser's place in its text. Whatever it throws is a usage Error that points there.
class TokenReader {
 public:
  explicit TokenReader(Script script);

  /// Past the end, it is the End.
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take() { return tokens_[next_++]; }
  bool is_at_end() const { return peek().kind == Token::Kind::End; }

  /// Of a symbol, or a word in any case.
  bool is(std::string_view word, std::size_t ahead = 0) const;
  bool accept(std::string_view word);
  /// Takes both or neither.
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view word);
  void expect_end(std::string_view alternative) const;

  /// A name in quotes, or a word that is no keyword.
  bool is_name(std::size_t ahead = 0) const;
  /// Takes one, or else a keyword.
  std::string name();

  /// How far ahead the bracket is that closes the one `ahead`; 0 if none does.
  std::size_t closing(std::size_t ahead) const;

  [[noreturn]] void fail(std::string_view cause, std::string_view hint = {}) const;
  [[noreturn]] void expected(std::string_view what) const;
  /// For SQL that quern lacks.
  [[noreturn]] void refuse(std::string_view feature, std::string_view instead = {}) const;

  /// Takes a token.
  Syntax leaf(Syntax::Kind kind);
  /// One that was not written.
  Syntax implied(Syntax::Kind kind, std::string text) const;
  /// A call that ends with the last token taken.
  Syntax call(std::string_view function, std::size_t mark, std::vector<Syntax> arguments) const;
  void check_depth(std::size_t depth) const;

  /// Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(TokenReader& reader, std::size_t levels = 1);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { reader_.nesting_ -= levels_; }

   private:
    TokenReader& reader_;
    std::size_t levels_;
  };

 protected:
  bool is_sql() const { return source_->is_sql; }
  std::size_t last_end() const { return tokens_[next_ - 1].end; }

 private:
  std::string likely_slip() const;

  std::shared_ptr<const Script> source_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> closings_;  // by token
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

/// A list that its parts move into, where braces would copy them.
template <class... Parts>
std::vector<Syntax> list_of(Parts... parts) {
  std::vector<Syntax> list;
  (list.push_back(std::move(parts)), ...);
  return list;
}

}  // namespace quern::detail
