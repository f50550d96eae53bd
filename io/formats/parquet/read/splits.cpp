// A split is some small row groups, or a part of a large one.

#include <algorithm>

#include "formats/parquet/read/group_rows.h"

namespace quern::detail::parquet {
namespace {

class GroupSplits final : public Splits {
 public:
  GroupSplits(const ParquetInput& input, const ScanRequest& request)
      : input_(input),
        groups_(input.groups()),
        conditions_(request.conditions),
        used_(request.columns),
        wanted_(input.files_for(request)),
        threads_(request.host.most_threads()) {
    Shape& cut = own_shape();
    cut.size = request.split_size != 0 ? request.split_size : rows_per_split(request);
    cut.is_pinned = std::ranges::any_of(
        input.files(), [](const InputFile& file) { return file.archive != nullptr; });
    cut.per_thread = request.limit != no_limit ? 1 : request.are_rounds_held ? 2 : 32;
    for (std::size_t first = 0, end = 1; first < groups_.size(); first = end++) {
      std::uint64_t rows = groups_[first].rows;
      for (; end < groups_.size() && rows + groups_[end].rows <= cut.size; ++end) {
        rows += groups_[end].rows;
      }
      runs_.push_back({cut.count, first, end, std::max<std::uint64_t>(rows / cut.size, 1)});
      cut.count += runs_.back().splits;
    }
  }

  // A file that is read in memory goes to one rank.
  std::size_t owner(std::uint64_t split, std::size_t ranks) const override {
    const std::size_t file = groups_[run_of(split).first_group].file;
    return (input_.files()[file].archive ? file : split) % ranks;
  }

  std::uint64_t read(std::uint64_t split, LazyScan& scan) const override {
    const Run& run = run_of(split);
    std::uint64_t bytes = 0;
    for (std::size_t number = run.first_group; number < run.end_group && scan.wanted_rows() != 0;
         ++number) {
      const ParquetInput::Group& group = groups_[number];
      if (!is_wanted(group)) {
        continue;
      }
      const std::uint64_t part = split - run.first_split;
      const std::uint64_t step = group.rows / run.splits;
      bytes +=
          open_group(number, run.splits > 1)
              ->read(part * step, part + 1 == run.splits ? group.rows : (part + 1) * step, scan);
    }
    return bytes;
  }

  std::vector<Place> locate(std::span<const std::uint64_t> positions) override {
    std::vector<Place> places;
    for (const std::uint64_t position : positions) {
      const std::size_t file =
          std::prev(std::ranges::upper_bound(groups_, position, {}, &ParquetInput::Group::start))
              ->file;
      const std::uint64_t start =
          std::ranges::lower_bound(groups_, file, {}, &ParquetInput::Group::file)->start;
      places.push_back({input_.files()[file].path, position - start + 1});
    }
    return places;
  }

  void finish() override { input_.expect_files_unchanged(); }

 private:
  struct Run {
    std::uint64_t first_split;
    std::size_t first_group;
    std::size_t end_group;
    std::uint64_t splits;
  };

  std::uint64_t rows_per_split(const ScanRequest& request) const {
    constexpr std::uint64_t least_rows = 8 << 10;
    constexpr std::uint64_t most_rows = 128 << 10;
    constexpr std::uint64_t most_splits = std::uint64_t{1} << 30;
    const Host& host = request.host;
    const std::uint64_t row_bytes = input_.row_bytes(request.columns);
    std::uint64_t rows =
        std::clamp(input_.size() / (host.ranks() * threads_ * 8), least_rows, most_rows);
    if (host.settings().split_size != 0) {
      rows = host.settings().split_size / row_bytes;
    } else if (request.are_rounds_held) {
      rows = std::min(
          rows, host.round_bytes() / (2 * threads_) / std::max(row_bytes, sampled_row_bytes()));
    }
    return std::max(rows, input_.size() / most_splits + 1);
  }

  bool is_wanted(const ParquetInput::Group& group) const {
    return wanted_[group.file] &&
           (conditions_.empty() || input_.may_pass(*input_.open(group.file), group, conditions_));
  }

  // The footer does not tell how long the texts of a dictionary are.
  std::uint64_t sampled_row_bytes() const {
    std::uint64_t bytes = 0;
    for (std::size_t number = 0; number < groups_.size(); number += groups_.size() / 4 + 1) {
      if (const ParquetInput::Group& group = groups_[number];
          !input_.files()[group.file].archive && is_wanted(group)) {
        bytes = std::max(bytes, OpenGroup(input_, group, used_, 1).row_bytes());
      }
    }
    return bytes;
  }

  const Run& run_of(std::uint64_t split) const {
    return *std::prev(std::ranges::upper_bound(runs_, split, {}, &Run::first_split));
  }

  std::shared_ptr<OpenGroup> open_group(std::size_t number, bool is_shared) const {
    auto fresh = std::make_shared<OpenGroup>(input_, groups_[number], used_, threads_);
    if (!is_shared) {
      return fresh;
    }
    const std::scoped_lock lock(mutex_);
    std::erase_if(shared_, [number](const auto& each) {
      return each.first + 1 < number && each.second.use_count() == 1;
    });
    return shared_.try_emplace(number, std::move(fresh)).first->second;
  }

  const ParquetInput& input_;
  const std::vector<ParquetInput::Group>& groups_;
  std::vector<ExprPtr> conditions_;
  std::vector<bool> used_;
  std::vector<bool> wanted_;
  std::size_t threads_;
  std::vector<Run> runs_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::shared_ptr<OpenGroup>> shared_;
};

}  // namespace

std::unique_ptr<Splits> cut_groups(const ParquetInput& input, const ScanRequest& request) {
  return std::make_unique<GroupSplits>(input, request);
}

}  // namespace quern::detail::parquet
