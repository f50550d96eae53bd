#include "quern/error.h"

#include <gtest/gtest.h>

namespace quern::test {
namespace {

TEST(Error, GivesPlaceCauseAndHint) {
  const Error error = Error::usage("no such thing", "try another").at("a\x1b.csv:3");
  EXPECT_STREQ(error.what(), "a\\x1b.csv:3: no such thing\n  try another");
  EXPECT_EQ(error.kind(), Error::Kind::Usage);
}

TEST(Error, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("é\t\x7f\xc2\x9b\xff\xc2"), "é\\t\\x7f\\xc2\\x9b\\xff\\xc2");
}

TEST(Error, ShortensLongTextBetweenCharacters) {
  const std::string start(59, 'a');
  EXPECT_EQ(in_quotes(start + "éé"), '"' + start + "\"...");
}

}  // namespace
}  // namespace quern::test
