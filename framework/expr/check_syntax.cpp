#include "expr/syntax.h"
#include "quern/syntax.h"

namespace quern {

void check_syntax(std::string_view text, Clause clause) {
  switch (clause) {
    case Clause::Expression: detail::parse_expression(text); break;
    case Clause::Columns: detail::parse_columns(text); break;
    case Clause::Order: detail::parse_order(text); break;
  }
}

}  // namespace quern
