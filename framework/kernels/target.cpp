#include "kernels/target.h"

#include <hwy/highway.h>

#include <cstdlib>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {

std::string choose_kernels() {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  const char* wanted = std::getenv("QUERN_KERNELS");
  std::string known;
  for (const std::int64_t target : targets) {  // best first
    std::string name = hwy::TargetName(target);
    if (wanted == nullptr || *wanted == '\0' || equal_ignoring_case(name, wanted)) {
      hwy::GetChosenTarget().Update(target);
      return name;
    }
    known += " " + name;
  }
  throw Error::usage("QUERN_KERNELS names " + in_quotes(wanted), "this CPU has" + known);
}

}  // namespace quern::detail
