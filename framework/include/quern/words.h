#pragma once

#include <string_view>

#include "quern/column.h"

namespace quern {

/// The words of all `texts`, in order: their stretches between any of the bytes of `gaps`.
/// Those should be ASCII, so that no character is cut.
Column split_words(const Column& texts, std::string_view gaps = " \t\r\n.,;:!?\"()");

}  // namespace quern
