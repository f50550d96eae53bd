#pragma once

#include "expr/syntax/parser.h"
#include "sql/statement.h"

namespace quern::detail {

class SqlParser final : public Parser {
 public:
  using Parser::Parser;

  Statement statement();

 private:
  using Sets = std::vector<std::vector<std::size_t>>;

  // In parse_statement.cpp.
  Statement create_view();
  Statement copy();
  QueryPtr query_or_table();

  // In parse_query.cpp.
  QueryPtr query() override;
  std::vector<CommonTable> common_tables();
  Query set_operations(std::initializer_list<std::string_view> words, Query (SqlParser::*side)());
  Query intersection();
  Query simple_query();
  Select select();
  void add_selected(SelectBlock& block);
  void add_clauses(SelectBlock& block);
  void add_group_by(SelectBlock& block);
  Sets grouping_element(SelectBlock& block);
  std::vector<std::size_t> grouping_keys(SelectBlock& block);
  void add_order_and_limit(Select& select);

  // In parse_from.cpp.
  From from();
  From joined(std::size_t& tables);
  std::optional<FromJoin> join_words();
  void add_join_condition(FromJoin& join);
  From table(std::size_t& tables);
  InputName read_arguments();
  NamedOption named_option();
  std::vector<std::string> literals();
  TableAlias table_alias();
  std::vector<Syntax> names_in_brackets();
  Syntax name_leaf();

  /// All of a table.
  Select select_all(From from) const;
};

}  // namespace quern::detail
