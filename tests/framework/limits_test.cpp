#include "cluster/limits.h"

#include <gtest/gtest.h>

#include "support/files.h"

namespace quern::detail {
namespace {

NodeLimits limits_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  const std::string root = test::temp_folder();
  for (const auto& [name, text] : files) {
    test::write_file(root + "/" + name, text);
  }
  return node_limits(root);
}

TEST(Limits, TheLeastOfAllCgroupsAboveCounts) {
  const NodeLimits limits = limits_with({{"proc/self/cgroup", "0::/job/step\n"},
                                         {"sys/fs/cgroup/job/memory.max", "5000000\n"},
                                         {"sys/fs/cgroup/job/cpu.max", "max 100000\n"},
                                         {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                                         {"sys/fs/cgroup/job/step/cpu.max", "50000 100000\n"}});
  EXPECT_EQ(limits.memory, 5'000'000U);
  EXPECT_EQ(limits.cpus, 1U);
}

TEST(Limits, OlderCgroupsHaveAFolderForEachController) {
  const NodeLimits limits =
      limits_with({{"proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n"},
                   {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.memory, 7'000'000U);
  EXPECT_EQ(limits.cpus, 1U);
}

}  // namespace
}  // namespace quern::detail
