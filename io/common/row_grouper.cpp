#include "common/row_grouper.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "columns/rows.h"

namespace quern::detail {

// However small the memory, what describes a column of a group must stay small beside its values.
void RowGrouper::start(std::size_t columns) {
  const std::uint64_t share = host_.settings().memory / 12 / host_.most_threads();
  most_bytes_ =
      std::max<std::uint64_t>(std::min(share, 256 * rule_.most_rows), (columns + 1) << 12);
  round_.clear();
  held_.clear();
  planned_.clear();
  planned_bytes_.assign(host_.ranks(), 0);
  places_.clear();
  groups_ = 0;
}

// A batch of few rows is mostly overhead, so it joins the one before.
void RowGrouper::add(const Task& task, Batch batch, const std::string& label) {
  constexpr std::size_t few_rows = 64;
  std::unique_lock lock(mutex_);
  std::vector<OwnRun>& runs = round_[task.split];
  lock.unlock();
  if (runs.empty() || runs.back().label != label) {
    runs.push_back({{label}});
  }
  OwnRun& run = runs.back();
  run.rows += batch.rows();
  run.bytes += batch.bytes();
  if (!run.pieces.empty() && run.pieces.back().rows() + batch.rows() < few_rows) {
    run.pieces.back() = concat(std::array{run.pieces.back(), batch});
  } else {
    run.pieces.push_back(std::move(batch));
  }
}

std::vector<RowGrouper::Group> RowGrouper::end_round(bool is_last) {
  for (Run& run : share_runs()) {
    plan(std::move(run));
  }
  const std::size_t count = is_last ? planned_.size() : groups_to_deal();
  return count == 0 ? std::vector<Group>() : deal(count);
}

std::size_t RowGrouper::groups_to_deal() const {
  // One rank may get all, and so cannot wait for as many.
  const std::size_t lanes = (rule_.deals_labels ? 1 : host_.ranks()) * host_.most_threads();
  const std::size_t whole =
      planned_.size() - (planned_.empty() || is_full(planned_.back()) ? 0 : 1);
  // One rank may make all, as the reader of a stream does.
  const bool is_crowded = std::ranges::max(planned_bytes_) >= host_.settings().memory / 6;
  return whole < lanes && is_crowded ? whole : whole / lanes * lanes;
}

// Those of all ranks, in order.
std::vector<RowGrouper::Run> RowGrouper::share_runs() {
  Bytes own;
  for (auto& [split, runs] : std::exchange(round_, {})) {
    for (OwnRun& run : runs) {
      put(own, split);
      put_text(own, run.label);
      put(own, std::array{run.rows, run.bytes});
      std::ranges::move(run.pieces, std::back_inserter(held_));
    }
  }
  std::multimap<std::uint64_t, Run> by_split;
  for (std::size_t rank = 0; const Bytes& theirs : host_.all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      const auto split = in.get<std::uint64_t>();
      by_split.emplace(split, Run{std::string(in.get_text()), in.get<std::uint64_t>(),
                                  in.get<std::uint64_t>(), rank});
    }
    ++rank;
  }
  std::vector<Run> all;
  all.reserve(by_split.size());
  for (auto& [split, run] : by_split) {
    all.push_back(std::move(run));
  }
  return all;
}

bool RowGrouper::goes_on_with(const Planned& group, const Run& run) const {
  return !is_full(group) && group.label == run.label &&
         (group.rows < rule_.enough_rows || group.shares.back().rank == run.rank);
}

void RowGrouper::plan(Run run) {
  const std::uint64_t row_bytes = run.bytes / run.rows + 1;
  while (run.rows != 0) {
    if (planned_.empty() || !goes_on_with(planned_.back(), run)) {
      planned_.push_back({{groups_++, places_[run.label]++, run.label}});
      planned_.back().owner = rule_.deals_labels ? (places_.size() - 1) % host_.ranks() : nobody;
    }
    Planned& group = planned_.back();
    const std::uint64_t rows = std::min(
        {run.rows, rule_.most_rows - group.rows, (most_bytes_ - group.bytes) / row_bytes + 1});
    group.rows += rows;
    group.bytes += rows * row_bytes;
    group.shares.push_back({run.rank, rows, rows * row_bytes});
    planned_bytes_[run.rank] += rows * row_bytes;
    run.rows -= rows;
  }
}

// No rank gets more than it must. The more rows of a group it has, the sooner it may claim it.
void RowGrouper::choose_owners(std::size_t count) {
  struct Claim {
    std::uint64_t rows;
    Planned* group;
    std::size_t rank;
  };
  std::vector<Claim> claims;
  for (Planned& group : planned_ | std::views::take(count)) {
    std::map<std::size_t, std::uint64_t> by_rank;
    for (const Share& share : group.shares) {
      by_rank[share.rank] += share.rows;
    }
    for (const auto& [rank, rows] : by_rank) {
      claims.push_back({rows, &group, rank});
    }
  }
  std::ranges::stable_sort(claims, std::greater(), &Claim::rows);
  std::vector<std::size_t> room(host_.ranks(), (count - 1) / host_.ranks() + 1);
  const auto offer = [&room](Planned& group, std::size_t rank) {
    if (group.owner == nobody && room[rank] != 0) {
      group.owner = rank;
      --room[rank];
    }
  };
  for (const Claim& claim : claims) {
    offer(*claim.group, claim.rank);
  }
  for (std::size_t next = 0; Planned & group : planned_ | std::views::take(count)) {
    for (; group.owner == nobody; next += room[next] == 0 ? 1 : 0) {
      offer(group, next);
    }
  }
}

std::vector<Batch> RowGrouper::take_rows(std::uint64_t rows) {
  std::vector<Batch> pieces;
  for (; rows != 0; rows -= pieces.back().rows()) {
    if (Batch& next = held_.front(); next.rows() <= rows) {
      pieces.push_back(std::move(next));
      held_.pop_front();
    } else {
      pieces.push_back(slice(next, 0, rows));
      next = slice(next, rows, next.rows() - rows);
    }
  }
  return pieces;
}

std::vector<RowGrouper::Group> RowGrouper::deal(std::size_t count) {
  choose_owners(count);
  std::vector<Bytes> outgoing(host_.ranks());
  std::deque<std::vector<Batch>> staying;
  for (std::size_t i = 0; i < count; ++i) {
    for (const auto& [rank, rows, bytes] : planned_[i].shares) {
      planned_bytes_[rank] -= bytes;
      if (rank == host_.rank() && rank == planned_[i].owner) {
        staying.push_back(take_rows(rows));
      } else if (rank == host_.rank()) {
        put_batch(outgoing[planned_[i].owner], concat(take_rows(rows)));
      }
    }
  }
  const std::vector<Bytes> incoming = host_.exchange(std::move(outgoing));
  std::vector<WireReader> senders(incoming.begin(), incoming.end());
  std::vector<Group> own;
  for (; count != 0; --count, planned_.pop_front()) {
    const Planned& planned = planned_.front();
    if (planned.owner != host_.rank()) {
      continue;
    }
    Group& group = own.emplace_back(Group{planned.number, planned.place, planned.label});
    for (const Share& share : planned.shares) {
      if (share.rank == host_.rank()) {
        std::ranges::move(staying.front(), std::back_inserter(group.pieces));
        staying.pop_front();
      } else {
        group.pieces.push_back(senders[share.rank].get_batch());
      }
    }
  }
  return own;
}

}  // namespace quern::detail
