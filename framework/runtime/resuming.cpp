#include "runtime/resuming.h"

#include "runtime/engine.h"
#include "runtime/scoped.h"
#include "runtime/text_source.h"

namespace quern {
namespace detail {
namespace {

Error cannot_resume(const std::string& cause) {
  return Error("this job cannot resume from a checkpoint: " + cause,
               "run it without " + setting("checkpoint"));
}

}  // namespace

Resuming::Resuming(Engine& engine, const CheckpointOptions& options)
    : engine_(engine), checkpoint_(engine.cluster(), engine.team(), options) {}

void Resuming::start_job(const Plan& plan) {
  if (engine_.is_collecting || stage_ != Stage::Before) {
    return;
  }
  if (plan.sources().size() != 1) {
    throw cannot_resume("it joins inputs");
  }
  const Source& source = *plan.sources()[0];
  const auto* streams = dynamic_cast<const StreamSource*>(&source);
  Cluster& cluster = engine_.cluster();
  const std::string fingerprint =
      cluster.broadcast(cluster.rank() == 0 ? source.fingerprint() : "");
  if (fingerprint.empty() || (streams != nullptr && streams->streams() < 2)) {
    throw cannot_resume(
        "a pipe, a database, or a single file that is compressed or not UTF-8 can be read only "
        "from its start");
  }
  if (streams != nullptr && checkpoint_.state().saves == 0 &&
      streams->streams() <= cluster.size() * engine_.most_threads()) {
    throw cannot_resume(
        "compressed files are saved only whole, and it has a thread for each of them");
  }
  stage_ = Stage::Unclaimed;  // which shapes the plan
  checkpoint_.start_job(fingerprint + plan.build()->explain() + engine_.clock_reading());
  for (const Retyping& retyping : checkpoint_.state().retypings) {
    dynamic_cast<const TextSource&>(source).input().retype(retyping);
  }
}

void Resuming::start_attempt() {
  if (is_serving()) {
    stage_ = Stage::Unclaimed;
    checkpoint_.start_attempt();
    Recorder& recorder = engine_.recorder();
    checkpoint_.restore(SavedKind::Counts,
                        [&](std::string_view bytes, std::size_t) { recorder.add_counts(bytes); });
    checkpoint_.on_save([&] { checkpoint_.put(SavedKind::Counts, recorder.counts()); });
  }
}

void Resuming::end_job() {
  if (is_serving()) {
    stage_ = Stage::After;
    checkpoint_.stop_saving();
  }
}

Checkpoint* Resuming::claim(Operator& input) {
  if (stage_ != Stage::Unclaimed || !input.resume_from(checkpoint_)) {
    return nullptr;
  }
  stage_ = Stage::Claimed;
  return &checkpoint_;
}

void Resuming::expect_claim() const {
  if (stage_ == Stage::Unclaimed) {
    throw cannot_resume(
        "only an import into a table can, or an aggregation with no series or sort before it");
  }
}

Checkpoint* claim_checkpoint(Engine& engine, Operator& input) {
  return engine.resuming != nullptr ? engine.resuming->claim(input) : nullptr;
}

}  // namespace detail

bool with_checkpoint(Context& context, const CheckpointOptions& options,
                     const std::function<void()>& work) {
  detail::Engine& engine = context.engine();
  bool has_run = true;
  engine.together([&] {
    if (engine.resuming != nullptr) {
      throw Error::usage("a job can have only one checkpoint");
    }
    detail::Resuming resuming(engine, options);
    const detail::Scoped in_use(engine.resuming, &resuming);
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
    status.saved = detail::SavedState::of(state).bookmark.fraction;
  }
  return status;
}

}  // namespace quern
