#pragma once

// A column of numbers with a few bad values is text, until a job uses one of those as a number. The
// job then starts over with the narrower type, and so finds the bad row at its place in the input.

#include "exec/job.h"

namespace quern::detail {

/// The change of type that a fault of `misread` asks of a Source, if it has that column.
std::optional<Retyping> retyping_for(const Field& misread, const Schema& schema,
                                     const SourceTraits& traits);

/// Has a Source correct a type, and throws StartOver. All ranks call it.
[[noreturn]] void start_over(Job& job, Source& source, const Retyping& retyping);

/// Does that if `failure`, which one rank has, is of such a column in any input. Collective.
void start_over_if_misread(Job& job, const std::exception_ptr& failure);

}  // namespace quern::detail
