#include "formats/csv/row_starts.h"

#include <algorithm>
#include <optional>

namespace quern::detail {
namespace {

constexpr std::uint64_t look_behind = 256;
constexpr std::uint64_t look_ahead = 2048;

// How much is odd about `window` if it starts in `state`: misplaced quotes and wrong field counts.
std::size_t oddities(const Machine& machine, const Layout& layout, State state,
                     std::string_view window) {
  std::size_t count = 0;
  std::optional<std::size_t> fields;
  for (const char& byte : window) {
    const State before = state;
    state = machine.next(state, &byte);
    const bool is_stray = state == State::Unquoted && byte == layout.dialect.quote;
    count += is_stray || (state == State::Spoiled && before != state) ? 1U : 0U;
    if (fields && machine.ends_field(state, byte)) {
      ++*fields;
    }
    if (state == State::RowStart) {
      count += fields > 1U && fields != layout.fields ? 1U : 0U;
      fields = 0;
    }
  }
  // Otherwise one stray quote would explain everything after it.
  return count + (fields ? 0 : 2);
}

}  // namespace

State guess_state(const Text& text, const Layout& layout, std::uint64_t offset) {
  const Machine machine(layout.dialect);
  const std::uint64_t behind = std::min(look_behind, offset - layout.preamble.size());
  const std::string window = text.substr(offset - behind, behind + look_ahead);
  State best = behind < look_behind ? State::RowStart : State::Unquoted;
  if (best != State::RowStart && layout.dialect.quote &&
      window.find(*layout.dialect.quote) != std::string::npos) {
    std::size_t fewest = oddities(machine, layout, best, window);
    for (const State other : {State::Quoted, State::FieldStart}) {
      if (const std::size_t count = fewest == 0 ? 0 : oddities(machine, layout, other, window);
          count < fewest) {
        best = other;
        fewest = count;
      }
    }
  }
  return machine.advance(best, std::string_view(window).substr(0, behind));
}

std::uint64_t find_row_start(const Text& text, const Dialect& dialect, State state,
                             std::uint64_t begin, std::uint64_t end) {
  const Machine machine(dialect);
  while (state != State::RowStart && begin < end) {
    const std::size_t count = std::min(look_ahead, end - begin);
    const std::string window = text.substr(begin, count + 1);
    for (std::size_t i = 0; i < count && state != State::RowStart; ++i, ++begin) {
      state = machine.next(state, &window[i]);
    }
  }
  return begin;
}

Survey survey_bytes(const Text& text, const Layout& layout, std::uint64_t begin,
                    std::uint64_t end) {
  constexpr std::uint64_t step = 16 << 10;
  const Machine machine(layout.dialect);
  std::array<State, state_count> states{};
  for (std::size_t i = 0; begin > layout.preamble.size() && i < state_count; ++i) {
    states[i] = static_cast<State>(i);
  }
  for (begin = std::max<std::uint64_t>(begin, layout.preamble.size()); begin < end; begin += step) {
    const std::size_t count = std::min(step, end - begin);
    const std::string window = text.substr(begin, count + 1);
    // The states soon fall together, so few are left to follow.
    std::array<std::optional<State>, state_count> followed{};
    for (State& state : states) {
      std::optional<State>& after = followed[static_cast<std::size_t>(state)];
      if (!after) {
        after = machine.advance(state, {window.data(), count});
      }
      state = *after;
    }
  }
  Survey survey = 0;
  for (std::size_t i = 0; i < state_count; ++i) {
    survey |= static_cast<Survey>(states[i]) << (4 * i);
  }
  return survey;
}

}  // namespace quern::detail
