#pragma once

#include "formats/csv/guess/head.h"

namespace quern::detail {

/// If one line of the `header` has symbols and another has what their columns hold, as yfinance
/// writes them, gives `layout` its names, fields and stacks, and returns true. Throws an InputError
/// if the symbols' columns differ.
bool stack_symbols(HeadRows header, Layout& layout);

}  // namespace quern::detail
