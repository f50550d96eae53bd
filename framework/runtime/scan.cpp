#include "runtime/engine.h"
#include "runtime/explain.h"
#include "runtime/resuming.h"
#include "runtime/split_scan.h"
#include "runtime/steps.h"
#include "runtime/stored_source.h"
#include "runtime/watched_input.h"

namespace quern::detail {
namespace {

class SourceScan final : public Operator {
 public:
  SourceScan(Engine& engine, std::shared_ptr<Source> source)
      : Operator(source->schema()), engine_(engine), source_(std::move(source)) {}

  bool absorb(const ExprPtr& condition) override {
    conditions_.push_back(condition);
    return true;
  }

  bool resume_from(Checkpoint& checkpoint) override {
    checkpoint_ = &checkpoint;
    return true;
  }

  std::string explain() const override {
    return "read " + source_->describe() + "\n" + kept_as_read(conditions_);
  }

  void run(const Demand& demand, Consumer& consumer) override {
    if (engine_.is_rehearsing()) {
      return;
    }
    if (engine_.resuming != nullptr) {
      engine_.resuming->expect_claim();
    }
    engine_.recorder().start_phase("read");
    engine_.recorder().add_input(source_->describe());
    const auto* text = dynamic_cast<const TextSource*>(source_.get());
    const ScanRun run{engine_,
                      schema(),
                      text != nullptr ? &text->input() : nullptr,
                      Selection(conditions_, demand.columns),
                      consumer,
                      checkpoint_};
    run.restore_rejects();
    try {
      if (const auto* streams = dynamic_cast<const StreamSource*>(text)) {
        scan_streams(run, *streams);
      } else {
        scan_positions(run, *source_);
      }
    } catch (const Error&) {
      if (run.input != nullptr) {
        run.input->rethrow();
      }
      throw;
    }
    if (const auto* watched = text != nullptr ? dynamic_cast<const WatchedInput*>(run.input)
                                              : dynamic_cast<const WatchedInput*>(source_.get())) {
      watched->end_scan(engine_.team());
    }
  }

 private:
  Engine& engine_;
  std::shared_ptr<Source> source_;
  std::vector<ExprPtr> conditions_;
  Checkpoint* checkpoint_ = nullptr;
};

}  // namespace

OperatorPtr scan(Engine& engine, std::shared_ptr<Source> source) {
  if (auto stored = std::dynamic_pointer_cast<const StoredSource>(source)) {
    return scan_stored(engine, std::move(stored));
  }
  return std::make_unique<SourceScan>(engine, std::move(source));
}

}  // namespace quern::detail
