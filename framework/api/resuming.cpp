#include "api/resuming.h"

#include <algorithm>

#include "api/enclosure.h"
#include "api/program.h"
#include "plan/identity.h"
#include "plan/print.h"

namespace quern {
namespace detail {
namespace {

Error cannot_resume(const std::string& cause) {
  return Error("this job cannot resume from a checkpoint: " + cause,
               "run it without " + setting("checkpoint"));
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
  if (any_step(recipe.plan(), [](const Plan& step) { return step.inputs().size() > 1; })) {
    throw cannot_resume("it joins inputs");
  }
  Engine& engine = recipe.engine();
  Cluster& cluster = engine.cluster();
  Source& source = *recipe.sources()[0];
  const std::size_t streams = source.traits().streams;
  const std::string fingerprint =
      cluster.broadcast(cluster.rank() == 0 ? source.fingerprint() : "");
  if (fingerprint.empty() || streams == 1) {
    throw cannot_resume(
        "a pipe, a database, or a single file that is compressed or not UTF-8 can be read only "
        "from its start");
  }
  if (streams != 0 && checkpoint_.state().saves == 0 &&
      streams <= cluster.size() * engine.most_threads()) {
    throw cannot_resume(
        "compressed files are saved only whole, and it has a thread for each of them");
  }
  checkpoint_.start_job(fingerprint + job_identity(recipe.plan(), engine));
  for (const Retyping& retyping : checkpoint_.state().retypings) {
    source.retype(retyping);
  }
  return &checkpoint_;
}

void start_saving(Job& job) {
  Checkpoint& checkpoint = *job.checkpoint;
  Recorder& recorder = job.recorder();
  checkpoint.start_attempt();
  checkpoint.restore(SavedKind::Counts,
                     [&](std::string_view bytes, std::size_t) { recorder.add_counts(bytes); });
  checkpoint.on_save([&] { checkpoint.put(SavedKind::Counts, recorder.counts()); });
}

void expect_saving_step(const Plan& plan) {
  const auto saves = [](const Plan& part) {
    return part.as<Aggregation>() != nullptr && comes_from_scan(part.input());
  };
  if (!any_step(plan, saves)) {
    throw cannot_resume(
        "only an import into a table can, or an aggregation with no series or sort before it");
  }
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
    status.saved = detail::SavedState::of(state).bookmark.fraction;
  }
  return status;
}

}  // namespace quern
