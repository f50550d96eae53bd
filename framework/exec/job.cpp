#include "exec/job.h"

#include "checkpoint/checkpoint.h"

namespace quern::detail {

void Job::offer_save() const {
  if (checkpoint != nullptr && checkpoint->is_due()) {
    checkpoint->save();
  }
}

}  // namespace quern::detail
