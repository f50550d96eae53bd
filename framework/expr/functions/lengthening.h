#pragma once

#include <fmt/format.h>

#include <optional>

#include "expr/loops.h"

namespace quern::detail {

using MaybeText = std::optional<std::string_view>;

/// The bytes that a function may add to a text. A whole batch of such texts must fit in
/// memory.
constexpr std::size_t max_growth = 65'536;

inline std::string too_long(const Call& call) {
  return fmt::format("{} would lengthen a text by more than the limit of {} bytes",
                     in_quotes(call.written()), max_growth);
}

/// A call whose `build` makes a row's text, perhaps in a buffer, or gives none past that limit.
template <class Build>
ExprPtr lengthening(const Call& call, Build build) {
  return call.make(Type::Text, [build, cause = too_long(call)](const Batch& in, Faults& faults) {
    std::string buffer;
    return tabulate_text(in.rows(), [&](std::size_t row) {
      const MaybeText text = build(in, row, buffer);
      if (!text) {
        add_fault(faults, row, cause);
      }
      return text;
    });
  });
}

}  // namespace quern::detail
