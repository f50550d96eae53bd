
#include "exec/execute.h"
#include "exec/scan/split_scan.h"
#include "plan/needs.h"

namespace quern::detail {
namespace {

void read_all(const ScanRun& run, Splits& splits, Ledger& ledger) {
  const std::unique_ptr<Feed> feed =
      run.traits.streams != 0 ? stream_feed(run, splits, ledger) : dealt_feed(run, splits, ledger);
  while (!feed->is_over()) {
    if (const ScanRound round = feed->read_round(); round.failed != nowhere) {
      if (run.consumer.end_early(round.failed)) {
        return;
      }
      const InputError error = run.share_failure(round.failure);
      throw Error(error.fault.cause, error.fault.hint)
          .at(splits.locate({&error.position, 1}).at(0).text());
    }
    if (!run.consumer.end_round()) {
      return;
    }
    if (const std::optional<double> fraction = feed->end_round()) {
      run.job.recorder().progress(*fraction);
    }
  }
}

}  // namespace

void run_step(Job& job, const Plan& plan, const Read& step, Consumer& consumer) {
  Source& source = *step.source;
  job.recorder().start_phase("read");
  const SourceTraits traits = source.traits();
  job.scanned.push_back({&source, plan.schema(), traits});
  if (job.checkpoint == nullptr) {
    job.recorder().add_input(source.describe());
  }
  Ledger ledger(job.checkpoint, "a scan");
  ScanRequest request = request_of(plan, job.engine());
  const ScanRun run{job,     plan.schema(), source,
                    traits,  request,       Selection(step.conditions, plan.needs().columns),
                    consumer};
  request.split_size = ledger.mark().empty() ? 0 : WireReader(ledger.mark()).get<std::uint64_t>();
  request.wants_long_splits = consumer.wants_long_splits();
  request.are_rounds_held = consumer.holds_rounds() || run.rejects() != nullptr;
  request.is_peek = job.is_peek;
  const std::unique_ptr<Splits> splits = source.cut(request);
  try {
    read_all(run, *splits, ledger);
  } catch (const Error&) {
    rethrow_for_input(traits.input_name, traits.own_settings);
  }
  splits->finish();
  if (job.checkpoint != nullptr) {
    job.checkpoint->end_scan();
  }
}

void scan_range(Job& job, const Schema& schema, const Read& read, const Bounds& range,
                const std::vector<bool>& columns, Consumer& consumer) {
  Selection selection(read.conditions, columns);
  const ScanRequest request{.host = job.engine(),
                            .conditions = read.conditions,
                            .columns = selection.used(),
                            .range = range,
                            .is_alone = true};
  const ScanRun run{job,     schema, *read.source, *read.traits, request, std::move(selection),
                    consumer};
  const std::unique_ptr<Splits> splits = read.source->cut(request);
  for (std::uint64_t split = 0; split < splits->shape().count; ++split) {
    SplitScan scan(run, {split, 0});
    scan.finish(splits->read(split, scan));
  }
}

}  // namespace quern::detail
