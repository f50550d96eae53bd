#include "support/selection.h"

#include <gtest/gtest.h>

#include "support/layouts.h"

namespace quern::test {

std::string selected(const Table& table, const std::string& columns) {
  const std::string text =
      run([&](Context& context) { return table.rows(context).select(columns); });
  const std::size_t begin = text.find('\n') + 1;
  return text.ends_with('\n') ? text.substr(begin, text.size() - begin - 1) : text;
}

void expect_selected(const Table& table, const Selections& cases) {
  for (const auto& [columns, expected] : cases) {
    EXPECT_EQ(selected(table, columns), expected) << columns;
  }
}

void expect_refused(const Table& table, const Selections& cases) {
  for (const auto& [columns, expected] : cases) {
    const std::string message = selected(table, columns);
    EXPECT_TRUE(message.starts_with("error: ")) << columns;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, message) << columns;
  }
}

}  // namespace quern::test
