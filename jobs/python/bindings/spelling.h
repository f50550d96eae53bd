#pragma once

#include <string>

#include "quern/error.h"

namespace quern::python {

/// The Setting whose value names the type of an exception that a Python function has raised.
constexpr const char* raised_setting = "raised";

/// As an argument, such as `date_format="dd/MM/yyyy"`; or as the call that does its work.
std::string python_spelling(const Setting& named);

/// The keyword for an option, which differs from its name if Python has reserved that.
std::string keyword_of(const std::string& option);

}  // namespace quern::python
