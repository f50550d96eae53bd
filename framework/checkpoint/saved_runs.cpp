#include "checkpoint/saved_runs.h"

#include <algorithm>

namespace quern::detail {

SavedRuns::SavedRuns(Checkpoint& checkpoint, Runs& runs, Team& team)
    : checkpoint_(checkpoint), runs_(runs), team_(team) {
  const Batch& bound = checkpoint.state().merged_below;
  checkpoint.restore(SavedKind::Run, [&](std::string_view bytes, std::size_t) {
    const Batch run = WireReader(bytes).get_batch();
    const RowList rows = all_rows(run.rows());
    const auto first = std::ranges::partition_point(rows, [&](std::uint32_t row) {
      return bound.rows() != 0 && compare_rows(run, row, bound, 0, runs.keys()) < 0;
    });
    if (first != rows.end()) {
      runs.add_run(slice(run, *first, run.rows() - *first));
    }
  });
  saved_ = runs.so_far().size();
}

void SavedRuns::save() {
  runs_.flush(team_);
  const std::span<const Run> fresh = runs_.so_far().subspan(saved_);
  team_.for_each(fresh.size(), [&](std::size_t i, std::size_t) {
    BatchBuffer rows;
    for (const Block& block : fresh[i].blocks) {
      rows.append(runs_.store().get(block));
    }
    Bytes bytes;
    put_batch(bytes, rows.view());
    checkpoint_.put(SavedKind::Run, bytes);
  });
  saved_ += fresh.size();
}

}  // namespace quern::detail
