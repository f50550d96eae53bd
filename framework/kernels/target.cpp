#include "kernels/target.h"

#include <hwy/highway.h>

#include <atomic>
#include <cstdlib>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {

namespace {

std::atomic<bool> is_plain = false;

}  // namespace

bool has_vectors() { return !is_plain; }

std::string choose_kernels() {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  const char* wanted = std::getenv("QUERN_KERNELS");
  std::string known;
  for (const std::int64_t target : targets) {  // best first
    std::string name = hwy::TargetName(target);
    if (wanted == nullptr || *wanted == '\0' || equal_ignoring_case(name, wanted)) {
      // With the lesser ones, since Highway's own sort may be built without this one.
      hwy::GetChosenTarget().Update(hwy::SupportedTargets() & ~(target - 1));
      is_plain = target == HWY_SCALAR || target == HWY_EMU128;
      return name;
    }
    known += " " + name;
  }
  throw Error::usage("QUERN_KERNELS names " + in_quotes(wanted), "this CPU has" + known);
}

}  // namespace quern::detail
