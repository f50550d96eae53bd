#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "connector/consumer.h"
#include "connector/host.h"

namespace quern::detail {

/// Cuts a job's rows into groups of consecutive ones, however its splits fall, and deals the groups
/// evenly to the ranks, so that few rows move. Beside the rows of a round, a rank holds up to
/// about a sixth of the memory.
class RowGrouper {
 public:
  struct Group {
    std::uint64_t number;
    /// Which of the groups with its label it is.
    std::uint64_t place;
    std::string label;
    std::vector<Batch> pieces = {};
  };

  struct Rule {
    /// Groups have fewer where rows are long or their label changes.
    std::uint64_t most_rows;
    /// With so many, a group ends where another rank's rows begin, so that fewer move. Groups then
    /// depend on the layout.
    std::uint64_t enough_rows = no_limit;
    /// Whether one rank gets all groups of a label.
    bool deals_labels = false;
  };

  RowGrouper(Host& host, Rule rule) : host_(host), rule_(rule) {}

  /// Starts, or starts over, with rows of so many columns.
  void start(std::size_t columns);
  /// As `Consumer::consume`.
  void add(const Task& task, Batch batch, const std::string& label = {});
  /// This rank's next groups, once there is one for each thread of all ranks, or a rank has no room
  /// to wait for that. Collective.
  std::vector<Group> end_round(bool is_last);

  /// How many have been met, on any rank.
  std::size_t labels() const { return places_.size(); }

 private:
  static constexpr std::size_t nobody = ~std::size_t{0};

  /// Rows of one split and label.
  struct Run {
    std::string label;
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
    std::size_t rank = 0;
  };
  struct OwnRun : Run {
    std::vector<Batch> pieces = {};
  };
  /// The next rows of a group.
  struct Share {
    std::size_t rank;
    std::uint64_t rows;
    std::uint64_t bytes;
  };
  /// A group whose rows still lie where they were made.
  struct Planned : Group {
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
    std::size_t owner = nobody;
    std::vector<Share> shares = {};
  };

  std::vector<Run> share_runs();
  void plan(Run run);
  bool is_full(const Planned& group) const {
    return group.rows == rule_.most_rows || group.bytes >= most_bytes_;
  }
  bool goes_on_with(const Planned& group, const Run& run) const;
  std::size_t groups_to_deal() const;
  void choose_owners(std::size_t count);
  std::vector<Batch> take_rows(std::uint64_t rows);
  std::vector<Group> deal(std::size_t count);

  Host& host_;
  Rule rule_;
  std::uint64_t most_bytes_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, std::vector<OwnRun>> round_;  // by split
  std::deque<Batch> held_;
  std::deque<Planned> planned_;
  std::vector<std::uint64_t> planned_bytes_;  // by the rank that holds them
  std::uint64_t groups_ = 0;
  std::map<std::string, std::uint64_t> places_;
};

}  // namespace quern::detail
