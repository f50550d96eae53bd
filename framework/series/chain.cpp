#include "series/chain.h"

namespace quern::detail {

SeriesChain::Work SeriesChain::start(SeriesSlice& slice) const {
  const std::size_t rows = slice.rows.rows();
  Work work;
  if (rows == 0) {
    return work;
  }
  const Batch arguments = evaluate(function_.arguments, slice.rows, slice.faults);
  const std::uint32_t head_rows =
      slice.starts.size() > 1 ? slice.starts[1] : static_cast<std::uint32_t>(rows);
  work.head = detail::slice(arguments, 0, head_rows);
  work.body = Column(function_.type);
  work.state = function_.make();
  work.knows_state = head_rows < rows || !slice.goes_on;
  Faults faults;
  if (head_rows < rows) {
    RowList starts(slice.starts.begin() + 1, slice.starts.end());
    for (std::uint32_t& start : starts) {
      start -= head_rows;
    }
    work.body = work.state->run(
        {detail::slice(arguments, head_rows, rows - head_rows), starts, !slice.goes_on}, faults);
    for (Fault& fault : faults) {
      fault.row += head_rows;
      slice.faults.push_back(std::move(fault));
    }
  } else if (const std::size_t overlap = work.state->overlap(arguments).value_or(rows);
             slice.goes_on && overlap <= rows / 2) {
    const std::size_t count = std::max<std::size_t>(overlap, 1);
    work.state->run({detail::slice(arguments, rows - count, count), {}, false}, faults);
    work.knows_state = true;
  }
  if (!slice.goes_on) {
    work.state = function_.make();
  }
  return work;
}

// Runs heads from slice `first`, up to the next slice that knows its own state.
void SeriesChain::run_heads(std::size_t first, StatePtr state) {
  for (std::size_t i = first; i < slices_.size(); ++i) {
    SeriesSlice& slice = slices_[i];
    const Work& work = work_[i];
    if (slice.rows.rows() == 0) {
      continue;
    }
    Column results =
        state->run({work.head, {}, !slice.goes_on || work.body.size() != 0}, slice.faults);
    results.append(work.body, 0, work.body.size());
    std::vector<ColumnPtr> columns = slice.rows.columns();
    columns[column_] = share(std::move(results));
    slice.rows = Batch(slice.rows.rows(), std::move(columns));
    if (work.knows_state) {
      return;
    }
  }
  last_ = std::move(state);
}

void SeriesChain::pass_between_ranks() {
  const std::size_t ranks = cluster_.size();
  bool has_sent = false;
  do {
    std::vector<Bytes> outgoing(ranks);
    if (const StatePtr state = std::move(last_)) {
      Bytes& out = outgoing[(cluster_.rank() + 1) % ranks];
      has_sent = true;
      put(out, has_sent);  // so that even an empty state shows
      state->save(out);
    }
    const Bytes incoming =
        std::move(cluster_.exchange(std::move(outgoing))[(cluster_.rank() + ranks - 1) % ranks]);
    if (WireReader in(incoming); !in.done() && in.get<bool>()) {
      StatePtr state = function_.make();
      state->load(in);
      if (cluster_.rank() == 0) {
        carried_ = std::move(state);
      } else {
        run_heads(0, std::move(state));
      }
    }
  } while (cluster_.sum(has_sent ? 0 : 1) != 0);
}

void SeriesChain::run_round(std::span<SeriesSlice> slices) {
  slices_ = slices;
  work_.resize(slices.size());
  team_.for_each(slices.size(), [&](std::size_t i, std::size_t) { work_[i] = start(slices[i]); });
  team_.for_each(slices.size() + 1, [&](std::size_t i, std::size_t) {
    if (i == 0 ? cluster_.rank() == 0 : work_[i - 1].knows_state) {
      run_heads(i, std::move(i == 0 ? carried_ : work_[i - 1].state));
    }
  });
  if (cluster_.size() == 1) {
    carried_ = std::move(last_);
  } else {
    pass_between_ranks();
  }
  work_.clear();
}

}  // namespace quern::detail
