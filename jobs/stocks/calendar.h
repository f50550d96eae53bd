#pragma once

#include <string>

#include "quern/context.h"

namespace quern::stocks::detail {

/// A file of `date,open,close`, as `parse_calendar` takes it. Collective.
std::string read_calendar(Context& context, const std::string& path);

}  // namespace quern::stocks::detail
