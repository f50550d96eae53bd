#include "support/targets.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "kernels/target.h"

namespace quern::test {

void on_every_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    EXPECT_EQ(detail::choose_kernels(), hwy::TargetName(target));
    EXPECT_NO_THROW(check());
  }
  hwy::SetSupportedTargetsForTest(0);
  detail::choose_kernels();
}

}  // namespace quern::test
