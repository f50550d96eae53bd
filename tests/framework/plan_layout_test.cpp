#include <gtest/gtest.h>

#include "support/layouts.h"
#include "support/table.h"

namespace quern::test {
namespace {

TEST(Plan, GroupsFewerRowsThanRanks) {
  const Table table({{"key", texts({"b", null, "b"})}, {"x", floats({1.5, 2, 4})}});
  const Job job = [&](Context& context) {
    return table.rows(context).group_by("key").aggregate("count(*) as n, sum(x) as x");
  };
  EXPECT_EQ(run(job, every_layout(table.size())), "key,n,x\nb,2,5.5\n,1,2\n");
}

}  // namespace
}  // namespace quern::test
