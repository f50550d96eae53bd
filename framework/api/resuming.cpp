#include "api/resuming.h"

#include <algorithm>

#include "api/enclosure.h"
#include "api/program.h"
#include "exec/execute.h"
#include "exec/rounds.h"
#include "plan/identity.h"
#include "plan/print.h"
#include "shuffle/block_bytes.h"

namespace quern {
namespace detail {
namespace {

Checkpoint* start_attempt(Job& job, const Recipe& recipe) {
  if (job.checkpoint != nullptr) {
    job.checkpoint->start_attempt(recipe.sources().size());
    job.sources.clear();
    for (const auto& source : recipe.sources()) {
      job.sources.push_back(source.get());
    }
  }
  return job.checkpoint;
}

std::string fingerprint_of(const Source& source) {
  const std::string lines = source.traits().can_be_reread ? source.fingerprint() : "";
  return !lines.empty()
             ? lines
             : throw Error(
                   "this job cannot resume from a checkpoint: nothing tells whether " +
                       source.describe() + " would give the same rows again",
                   "save those rows to a file first, or run it without " + setting("checkpoint"));
}

// Passes on what earlier runs gave a sink that keeps no journal. Returns whether it wants more.
bool replay_rows(Job& job, Ledger& ledger, Consumer& sink) {
  constexpr std::size_t most_growth = 4;
  bool wants_more = true;
  ledger.replay(job.workspace().round_bytes / most_growth, [&](Journal::Pieces own) {
    const std::vector<std::pair<std::uint64_t, Bytes>> splits(std::move_iterator(own.begin()),
                                                              std::move_iterator(own.end()));
    wants_more =
        wants_more && run_round(
                          job, sink, splits.size(), [&](std::size_t i) { return splits[i].first; },
                          [&](std::size_t i, const Task& task) {
                            for (WireReader in(splits[i].second); !in.done();) {
                              sink.consume(task, get_block(in.get_text()));
                            }
                          });
  });
  return wants_more;
}

// The print is for the message that says what has changed. The digest is what counts.
std::string job_identity(const Plan& plan, Engine& engine) {
  return print_steps(plan) + "the plan has the hash " + digest_of(plan).text() + "\n" +
         (holds_user_code(plan) && engine.cluster().rank() == 0
              ? "the program has the hash " + digest_of_program(engine.user_code()).text() + "\n"
              : "");
}

}  // namespace

Checkpoint* Resuming::start_job(const Recipe& recipe) {
  if (std::exchange(is_taken_, true)) {
    return nullptr;
  }
  Engine& engine = recipe.engine();
  std::string fingerprints;
  for (const auto& source : recipe.sources()) {
    fingerprints += engine.rank() == 0 ? fingerprint_of(*source) : "";
  }
  each_step(recipe.plan(), [&](const Plan& part) {
    const auto* pipe = part.as<Pipe>();
    fingerprints += pipe != nullptr && engine.rank() == 0 ? pipe->fingerprint() : "";
  });
  checkpoint_.start_job(fingerprints + job_identity(recipe.plan(), engine));
  for (const auto& [source, retyping] : checkpoint_.state().retypings) {
    recipe.sources().at(source)->retype(retyping);
  }
  return &checkpoint_;
}

JobLedgers::JobLedgers(Job& job, const Recipe& recipe, const BatchSink& sink)
    : job_(job),
      is_sink_saving_(job.checkpoint != nullptr && !sink.journal_kind().empty()),
      counts_(start_attempt(job, recipe), "counts", "counts"),
      rejects_(job.checkpoint, "rejects", "rejects"),
      sink_(job.checkpoint,
            is_sink_saving_ ? "the output is " + sink.journal_kind()
                            : "the output takes rows: " + std::string(sink.kind()),
            "output") {
  if (!counts_.mark().empty() && job.cluster().rank() == 0) {
    job.recorder().add_counts(counts_.mark());
  }
  counts_.on_save([this] { counts_.set_mark(job_.recorder().all_counts()); });
  job.saved_rejects = &rejects_;
  restore_rejects(job);
}

void JobLedgers::run(const Plan& placed, Consumer& sink) {
  const bool saves_rows = job_.checkpoint != nullptr && !is_sink_saving_;
  job_.keep_tokens.clear();
  if (job_.checkpoint != nullptr) {
    each_step(placed, [&](const Plan& part) {
      if (const auto* keep = part.as<Keep>()) {
        job_.keep_tokens.push_back(keep->token.get());
      } else if (const auto* read = part.as<Read>()) {  // An earlier run may have done its scan.
        job_.scanned.push_back({read->source.get(), part.schema(), *read->traits});
        job_.recorder().add_input(read->source->describe());
      }
    });
    restore_reviews(job_, placed);
  }
  if (saves_rows && !replay_rows(job_, sink_, sink)) {
    return;
  }
  std::vector<Bytes> splits(job_.team().threads());
  Step counted(
      sink,
      [&](const Task& task, const Batch& batch) {
        sink.consume(task, batch);
        job_.recorder().count_written(batch.rows());
        if (saves_rows) {
          Bytes block;
          put_block(block, batch);
          put_text(splits[task.thread], block);
        }
      },
      [&](const Task& task) {
        if (!splits[task.thread].empty()) {
          sink_.put(std::exchange(splits[task.thread], {}), task.split);
        }
      });
  counted.only_passes_on = true;
  execute(job_, placed, counted);
}

}  // namespace detail

bool with_checkpoint(Context& context, const CheckpointOptions& options,
                     const std::function<void()>& work) {
  detail::Engine& engine = context.engine();
  bool has_run = true;
  engine.together([&] {
    if (detail::Enclosure::resuming(engine) != nullptr) {
      throw Error::usage("a job can have only one checkpoint");
    }
    detail::Resuming resuming(engine, options);
    const detail::Enclosure in_use(engine, &resuming, nullptr);
    try {
      work();
    } catch (const Error&) {
      has_run = !resuming.checkpoint().was_done();
      if (has_run) {
        throw;
      }
    }
    resuming.checkpoint().finish();
  });
  return has_run;
}

RunStatus run_status(const std::string& folder) {
  const detail::CheckpointFolder files(folder);
  RunStatus status{files.is_taken(), std::nullopt, files.reports()};
  if (const detail::Bytes state = files.read_state(); !state.empty()) {
    status.saved = detail::SavedState::of(state).fraction;
  }
  return status;
}

}  // namespace quern
