#pragma once

#include "api/recipe.h"
#include "connector/consumer.h"
#include "quern/summary.h"

namespace quern::detail {

enum class Purpose : std::uint8_t {
  Result,  ///< the first such job uses the checkpoint, if there is one
  Look,    ///< at rows that help to plan a job
  Peek,    ///< a look that leaves a pipe whole
};

/// Runs the plan into `sink`, again whenever a Source corrects a guess, and commits. Collective: it
/// returns on all ranks or throws one Error on all.
Summary run_job(const Dataset& rows, BatchSink& sink, Purpose purpose = Purpose::Result);

/// The same for a Sink of bytes, which gets the visible columns.
Summary run_job(const Dataset& rows, Sink& sink, Purpose purpose);

/// As `quern::collect`.
Batch gather_rows(const Dataset& rows, Purpose purpose);

/// The plan as it would run.
Plan final_plan(const Plan& plan, Engine& engine, bool saves);

}  // namespace quern::detail
