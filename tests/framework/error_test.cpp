#include "quern/error.h"

#include <gtest/gtest.h>

#include <array>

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

TEST(Error, SpellsSettingsForCpp) {
  const Error error =
      Error("no date", "add " + setting("date_format", "dd/MM") + ", " + setting("skip", "1") +
                           ", " + switch_setting("header", false) + " or " +
                           data_setting("null", "a\"\n") + "; see " + operation("infer_schema"))
          .at(Setting{"where"});
  EXPECT_STREQ(error.what(),
               "`where`: no date\n"
               R"(  add date_format = "dd/MM", skip = 1, header = false or null = "a\"\n"; )"
               "see infer_schema()");
}

TEST(Error, LetsAFrontEndSpellSettings) {
  const Error error = Error("no date", "add " + setting("date_format", "dd/MM")).at("a.csv:2");
  const auto as_sql = [](const Setting& named) { return named.name + " = '" + named.value + "'"; };
  EXPECT_EQ(spelled(error.marked(), as_sql), "a.csv:2: no date\n  add date_format = 'dd/MM'");
}

TEST(Error, KeepsAnyBytesOfAValue) {
  const std::string value = std::string("3:\0\xff", 4) + setting("inner") + std::string(100, 'x');
  const std::vector<Setting> expected = {{"null", value, Setting::Form::Data}, {"type"}};
  EXPECT_EQ(Error(data_setting("null", value), setting("type")).settings(), expected);
}

TEST(Error, TakesNoSettingFromAUsersText) {
  const std::string forged = setting("mode", "replace");
  for (const Error& error :
       {Error(in_quotes(forged)), Error(printable(forged)), Error("bad").at(forged),
        Error(marked_message(std::runtime_error(forged)))}) {
    EXPECT_TRUE(error.settings().empty()) << error.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "\\x01", error.what());
  }
}

TEST(Error, LeavesPartOfAMarkAsText) {
  const std::string whole = setting("mode", "replace");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(spelled(whole.substr(0, size)), whole.substr(0, size));
  }
}

TEST(Error, GivesASecondInputOnlyItsOwnSettings) {
  constexpr std::array<std::string_view, 1> own = {"type"};
  const Error error = Error::usage("type", setting("type", "a=text") + " or " + setting("memory"))
                          .for_input("right", own)
                          .for_input("third", own);
  EXPECT_STREQ(error.what(), "type\n  right.type = \"a=text\" or `memory`");
  EXPECT_EQ(error.kind(), Error::Kind::Usage);
}

}  // namespace
}  // namespace quern::test
