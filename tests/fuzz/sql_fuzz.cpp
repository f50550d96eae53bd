// An input is SQL. If it parses and names no file, it is also bound and run, on a small table.

#include "columns/names.h"
#include "expr/syntax/tokens.h"
#include "fuzz/target.h"
#include "quern/error.h"
#include "quern/sql.h"
#include "support/text_sink.h"

namespace quern::test {

namespace {

// A path is text that follows one of a few words, or a comma or a bracket in a from.
bool may_name_a_file(std::string_view input) {
  const std::vector<detail::Token> tokens = detail::tokenize({std::string(input), "", true});
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const std::string before = detail::lower(tokens[i - 1].text);
    const bool is_text = tokens[i].kind == detail::Token::Kind::Text;
    if (before.starts_with("read") || before == "copy" ||
        (is_text && (before == "from" || before == "join" || before == "describe" ||
                     before == "," || before == "("))) {
      return true;
    }
  }
  return false;
}

}  // namespace

void fuzz(std::string_view input) {
  static Context context({.threads = 1, .memory = 1 << 24});
  static const Tables tables = {
      {"t",
       sql(context,
           "from (values (1, 0.5, 'abc', date '2024-02-29', timestamp '2024-05-06 09:30:00'), "
           "(9223372036854775807, -1e308, '', date '0001-01-01', timestamp '2262-01-01 00:00:00'), "
           "(null, null, null, null, null)) t(i, f, s, d, ts)")}};
  try {
    is_complete_sql(input);
    check_sql(input);
  } catch (const Error& error) {
    expect(error.kind() == Error::Kind::Usage, "a syntax error is not one of usage");
    return;
  }
  try {
    if (!may_name_a_file(input)) {
      to_text(sql(context, input, tables).limit(1000));
    }
  } catch (const Error& error) {
    // The engine passes on the standard library's exceptions as Errors.
    for (const char* sign : {"std::", "basic_string", "vector::", "map::", "the batch has no",
                             "bad_", "bad optional"}) {
      expect(!std::string_view(error.what()).starts_with(sign), error.what());
    }
  }
}

}  // namespace quern::test
