#pragma once

#include <initializer_list>

#include "expr/syntax/token_reader.h"

namespace quern::detail {

/// Parses expressions by recursive descent. SQL's parser adds the queries within and around them.
class Parser : public TokenReader {
 public:
  using TokenReader::TokenReader;
  virtual ~Parser() = default;

  Syntax expression();
  /// An expression with its alias, if it has one; or a star.
  Item selected();
  /// The clause "order by", from after those words.
  Syntax order_keys();
  /// What may follow the key of an order.
  Syntax with_direction(Syntax key);
  /// The clause "over", from its bracket.
  Syntax window();

 protected:
  /// Whether a query starts there, perhaps within brackets.
  bool starts_query(std::size_t ahead) const;
  virtual std::shared_ptr<const Query> query();

  std::vector<Syntax> expressions();

 private:
  // Operators, from the loosest to the tightest, in operators.cpp.
  Syntax conjunction();
  Syntax negation();
  Syntax comparison();
  Syntax concatenation();
  Syntax sum();
  Syntax product();
  Syntax signed_term();
  Syntax cast_term();

  Syntax chain(std::string_view word, Syntax (Parser::*operand)());
  Syntax binary(std::initializer_list<std::string_view> symbols, Syntax (Parser::*operand)());
  Syntax operation(const Token& symbol, Syntax left, Syntax right) const;
  Syntax rest_of_comparison(Syntax left);
  Syntax rest_of_is(Syntax left);
  Syntax rest_of_test(Syntax left);
  Syntax rest_of_any(Syntax left, std::string_view symbol, std::size_t mark);

  // Terms, in terms.cpp.
  Syntax term();
  Syntax number();
  Syntax in_brackets();
  Syntax subquery(std::string_view use, std::size_t mark, std::vector<Syntax> operands);
  Syntax star();
  Syntax rest_of_case(std::size_t mark);
  bool starts_interval() const;
  Syntax interval();
  Syntax rest_of_cast(Syntax value, std::string_view function, std::size_t mark);
  std::string type_words();

  // Calls and their clauses, in calls.cpp.
  Syntax function_call();
  std::vector<Syntax> arguments_of(std::string& function, std::vector<Syntax>& clauses);
  std::vector<Syntax> arguments_of_trim(std::string& function);
  void add_inner_clauses(std::vector<Syntax>& clauses);
  void add_outer_clauses(std::string& function, std::vector<Syntax>& arguments,
                         std::vector<Syntax>& clauses);
  Syntax frame();
  Syntax frame_edge();
};

}  // namespace quern::detail
