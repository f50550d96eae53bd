#pragma once

#include <string_view>

namespace quern::detail {

/// Rethrows the Error that is being handled, with the reading options that it names marked as those
/// of `input`. A job's second input has options of its own.
[[noreturn]] void rethrow_for_input(std::string_view input);

}  // namespace quern::detail
