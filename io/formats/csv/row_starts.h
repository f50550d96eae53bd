#pragma once

// Finds rows in the middle of a file, where it is not known whether a byte is inside quotes.

#include <cstdint>

#include "files/text.h"
#include "formats/csv/machine.h"

namespace quern::detail {

/// The likeliest state of the Machine at `offset`, from the bytes around it.
State guess_state(const Text& text, const Layout& layout, std::uint64_t offset);

/// The first row start from `begin`, where the Machine is in `state`; `end` if none is before that.
std::uint64_t find_row_start(const Text& text, const Dialect& dialect, State state,
                             std::uint64_t begin, std::uint64_t end);

/// What some bytes do to the Machine: for each state before them, four bits of the state after.
using Survey = std::uint64_t;

/// Of the bytes from `begin` up to `end`. No state before the first row matters.
Survey survey_bytes(const Text& text, const Layout& layout, std::uint64_t begin, std::uint64_t end);

inline State state_after(Survey survey, State before) {
  return static_cast<State>(survey >> (4 * static_cast<std::size_t>(before)) & 0xF);
}

}  // namespace quern::detail
