#pragma once

#include <string>
#include <vector>

#include "quern/context.h"

namespace quern::stocks::detail {

/// A file of `date,open,close`, as `parse_calendar` takes it. Collective.
std::string read_calendar(Context& context, const std::string& path,
                          const std::vector<std::string>& date_formats);

}  // namespace quern::stocks::detail
