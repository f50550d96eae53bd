#pragma once

#include <cstdint>
#include <vector>

namespace quern::detail {

class Cluster;

/// How fast each rank has lately been, for work that must be dealt out before it is done. All ranks
/// have the same. No result may depend on it.
class Pace {
 public:
  explicit Pace(std::size_t ranks) : speeds_(ranks, 1), shares_(speeds_) {}

  /// By rank. Their mean is about 1, and none is above 2.
  const std::vector<double>& shares() const { return shares_; }

  /// The rank for each of some tasks. Every stretch of them is dealt by the shares.
  std::vector<std::size_t> deal(std::size_t tasks) const;

  /// Those of so many tasks that go to `rank`. The ranks take turns, each with its share of about
  /// `stretch` tasks in a row.
  std::vector<std::size_t> tasks_of(std::size_t rank, std::size_t tasks, std::size_t stretch) const;

  /// Measures the ranks on one kind of work.
  class Meter {
   public:
    explicit Meter(Cluster& cluster);

    /// What this rank has done since the last call, in any unit. Collective.
    void add(std::uint64_t work);

   private:
    Pace& pace_;
    Cluster& cluster_;
    double start_;
    double work_ = 0;
  };

 private:
  std::vector<double> speeds_;
  std::vector<double> shares_;
};

}  // namespace quern::detail
