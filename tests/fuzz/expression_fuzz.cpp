// An input is a list of columns. If it parses, it is also bound and run, on values at the limits.

#include <sstream>

#include "fuzz/target.h"
#include "quern/error.h"
#include "quern/read.h"
#include "support/text_sink.h"

namespace quern::test {
namespace {

const Dataset& extremes() {
  static Context context({.threads = 1, .memory = 1 << 24});
  static std::istringstream text(
      "i,f,s,b,d,t,ts,at\n"
      "1,0.5,abc,true,2024-02-29,09:30:00,2024-05-06 09:30:00,2024-11-03T06:00:00Z\n"
      "9223372036854775807,1e308,é€,false,9999-12-31,23:59:59.999999999,2262-01-01 "
      "00:00:00,2262-01-01T00:00:00Z\n"
      "-9223372036854775808,-0.0,\"\",,0001-01-01,00:00:00,1678-01-01 "
      "00:00:00,1678-01-01T00:00:00Z\n"
      "0,,,,,,,\n");
  static const Dataset rows = read(context, text);
  return rows;
}

}  // namespace

void fuzz(std::string_view input) {
  const Dataset& rows = extremes();
  try {
    check_syntax(input, Clause::Order);
  } catch (const Error& error) {
    expect(error.kind() == Error::Kind::Usage, "a syntax error is not one of usage");
  }
  try {
    check_syntax(input, Clause::Columns);
    to_text(input.starts_with(' ') ? rows.over("", "ts").select(input) : rows.select(input));
  } catch (const Error& error) {
    // The engine passes on the standard library's exceptions as Errors.
    const std::string_view message = error.what();
    expect(!message.starts_with("std::") && !message.starts_with("basic_string") &&
               !message.starts_with("vector::"),
           error.what());
  }
}

}  // namespace quern::test
