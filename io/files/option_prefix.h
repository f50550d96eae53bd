#pragma once

#include <string>

namespace quern::detail {

/// Rethrows the Error that is being handled, with `prefix` before each reading option that its hint
/// names. A job's second input has options of its own, such as --right-type.
[[noreturn]] void rethrow_with_prefix(const std::string& prefix);

}  // namespace quern::detail
