#include "cluster/pace.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

#include "cluster/cluster.h"

namespace quern::detail {
namespace {

struct Effort {
  double work;
  double seconds;
};

// The new speeds count for more the longer they were measured. A rank that has had little work
// keeps its old one. Empty if the time was too short to tell.
Bytes next_speeds(const std::vector<double>& old, const std::vector<Bytes>& by_rank) {
  constexpr double least_seconds = 0.02;
  std::vector<Effort> efforts;
  Effort total{0, 0};
  for (const Bytes& theirs : by_rank) {
    const Effort& effort = efforts.emplace_back(WireReader(theirs).get<Effort>());
    total = {total.work + effort.work, total.seconds + effort.seconds};
  }
  const auto ranks = static_cast<double>(efforts.size());
  const auto tells = [&](const Effort& effort) {
    return effort.work > total.work / ranks / 16 && effort.seconds > 0;
  };
  double old_sum = 0;
  double new_sum = 0;
  for (std::size_t rank = 0; rank < old.size(); ++rank) {
    old_sum += tells(efforts[rank]) ? old[rank] : 0;
    new_sum += tells(efforts[rank]) ? efforts[rank].work / efforts[rank].seconds : 0;
  }
  Bytes speeds;
  for (std::size_t rank = 0; rank < old.size() && total.seconds >= least_seconds * ranks; ++rank) {
    const auto [work, seconds] = efforts[rank];
    const double weight = tells(efforts[rank]) ? total.seconds / (total.seconds + 0.05 * ranks) : 0;
    put(speeds,
        weight == 0 ? old[rank] : std::lerp(old[rank], work / seconds * old_sum / new_sum, weight));
  }
  return speeds;
}

}  // namespace

Pace::Meter::Meter(Cluster& cluster)
    : pace_(cluster.pace()), cluster_(cluster), start_(cluster.working_seconds()) {}

void Pace::Meter::add(std::uint64_t work) {
  constexpr double noise = 0.08;
  if (cluster_.size() == 1) {
    return;
  }
  work_ += static_cast<double>(work);
  const double now = cluster_.working_seconds();
  Bytes own;
  put(own, Effort{work_, now - start_});
  const Bytes speeds = cluster_.decide(own, [this](const std::vector<Bytes>& by_rank) {
    return next_speeds(pace_.speeds_, by_rank);
  });
  if (speeds.empty()) {
    return;
  }
  work_ = 0;
  start_ = now;
  WireReader in(speeds);
  for (std::size_t rank = 0; rank < cluster_.size(); ++rank) {
    const double speed = pace_.speeds_[rank] = in.get<double>();
    pace_.shares_[rank] = std::abs(speed - 1) < noise ? 1 : std::clamp(speed, 0.125, 2.0);
  }
}

// In each sweep a rank earns half its share, and gets a task once it has earned a whole one.
std::vector<std::size_t> Pace::deal(std::size_t tasks) const {
  std::vector<double> earned(shares_.size(), 0.25);
  std::vector<std::size_t> ranks;
  ranks.reserve(tasks);
  for (std::size_t rank = 0; ranks.size() < tasks; rank = rank + 1 < earned.size() ? rank + 1 : 0) {
    earned[rank] += shares_[rank] / 2;
    if (earned[rank] >= 1) {
      earned[rank] -= 1;
      ranks.push_back(rank);
    }
  }
  return ranks;
}

std::vector<std::size_t> Pace::tasks_of(std::size_t rank, std::size_t tasks,
                                        std::size_t stretch) const {
  const std::vector<std::size_t> ranks = deal(tasks);
  std::vector<std::size_t> own;
  for (std::size_t first = 0; first < tasks; first += stretch * shares_.size()) {
    const auto turn =
        std::span(ranks).subspan(first, std::min(stretch * shares_.size(), tasks - first));
    auto task = first + static_cast<std::size_t>(std::ranges::count_if(
                            turn, [rank](std::size_t each) { return each < rank; }));
    std::generate_n(std::back_inserter(own), std::ranges::count(turn, rank),
                    [&task] { return task++; });
  }
  return own;
}

}  // namespace quern::detail
