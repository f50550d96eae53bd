#include "exec/large_groups.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <utility>

#include "aggregate/value_counts.h"
#include "exec/series/series.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

// A group has at most one block of each run, and takes about 8 times their bytes to finish.
bool may_outgrow_memory(Job& job, const Partials& partials) {
  const auto has_values = [](const Aggregate& aggregate) { return aggregate.by_values != nullptr; };
  if (std::ranges::none_of(partials.grouping.aggregates, has_values)) {
    return false;
  }
  partials.runs->flush(job.team());
  std::uint64_t bytes = 0;
  for (const Run& run : partials.runs->so_far()) {
    bytes += std::ranges::max(run.blocks, {}, &Block::bytes).bytes;
  }
  return job.cluster().sum(bytes) > job.settings().memory / 16;
}

/// Gives each aggregate that goes by values way to the one that it makes of them.
class ValueSorter {
 public:
  ValueSorter(Job& job, const Partials& large)
      : job_(job),
        large_(large),
        keys_(leading_keys(large.grouping.keys.size())),
        small_{large.grouping,
               std::make_unique<Runs>(job.workspace(), keys_, job.team().threads())},
        firsts_{keys_.size()} {
    for (Aggregate& aggregate : small_.grouping.aggregates) {
      firsts_.push_back(firsts_.back() + empty_states(aggregate, 0).columns().size());
      aggregate = Aggregate(aggregate.by_values ? aggregate.by_values->rest : aggregate);
    }
  }

  Partials run() {
    job_.recorder().start_phase("sort the values of groups");
    const std::vector<Aggregate>& aggregates = large_.grouping.aggregates;
    for_each_block([&](const Batch& partials, std::size_t thread) {
      add_partials(thread, columns_of(partials, 0, keys_.size()), [&](std::size_t i) {
        return aggregates[i].by_values
                   ? std::nullopt
                   : std::optional(columns_of(partials, firsts_[i], firsts_[i + 1] - firsts_[i]));
      });
    });
    for (std::size_t i = 0; i < aggregates.size(); ++i) {
      if (aggregates[i].by_values) {
        sort_values(i);
      }
    }
    return std::move(small_);
  }

 private:
  void for_each_block(const std::function<void(const Batch&, std::size_t thread)>& work) const {
    std::vector<const Block*> blocks;
    for (const Run& run : large_.runs->so_far()) {
      std::ranges::transform(run.blocks, std::back_inserter(blocks),
                             [](const Block& block) { return &block; });
    }
    job_.team().for_each(blocks.size(), [&](std::size_t i, std::size_t thread) {
      work(large_.runs->store().get(*blocks[i]), thread);
    });
  }

  // An aggregate for which `states_of` gives none has empty states.
  void add_partials(std::size_t thread, Batch keys,
                    const std::function<std::optional<Batch>(std::size_t)>& states_of) const {
    for (std::size_t i = 0; i < small_.grouping.aggregates.size(); ++i) {
      const std::optional<Batch> own = states_of(i);
      const Batch states = own ? *own : empty_states(small_.grouping.aggregates[i], keys.rows());
      std::ranges::for_each(states.columns(), [&](const ColumnPtr& column) { keys.add(column); });
    }
    small_.runs->add(thread, keys);
  }

  // The rows are the keys, the value, its count, a total, and the running sums of those two. Each
  // state also gives a row with no value, which sorts first and has its share of the total.
  void spread_values(std::size_t index, Runs& values) const {
    const Type type = large_.grouping.aggregates[index].arguments[0]->type;
    for_each_block([&](const Batch& partials, std::size_t thread) {
      const auto add = [&](RowSpan groups, std::array<ColumnPtr, 3> columns) {
        Batch rows = take(columns_of(partials, 0, keys_.size()), groups);
        for (ColumnPtr& column : columns) {
          rows.add(column ? std::move(column) : share(Column(Type::Int64, groups.size())));
        }
        rows.add(nullptr);
        rows.add(nullptr);
        values.add(thread, rows);
      };
      ValueCounts counts(type);
      counts.merge(partials[firsts_[index]], all_rows(partials.rows()));
      Column totals(Type::Int64, partials.rows());
      counts.for_each_batch([&](const Batch& ranked, RowSpan groups) {
        add(groups, {ranked.columns()[0], ranked.columns()[1], nullptr});
        for (std::size_t row = 0; row < groups.size(); ++row) {
          totals.ints()[groups[row]] = ranked[3].ints()[row];
        }
      });
      add(all_rows(partials.rows()),
          {share(null_column(type, partials.rows())), nullptr, share(totals)});
    });
  }

  void sort_values(std::size_t index) {
    const std::size_t value = keys_.size();
    SortKeys by_value = keys_;
    by_value.push_back({value, false, true});
    Runs values(job_.workspace(), by_value, job_.team().threads());
    spread_values(index, values);
    const Schema numbers(value + 3, {"", Type::Int64});
    const SeriesColumn counted{running_sum(column_expr(numbers, value + 1)), value + 3};
    const SeriesColumn total{running_sum(column_expr(numbers, value + 2)), value + 4};
    Collector nothing([](const Task&, const Batch&) {});
    run_chained(job_, values, keys_, {{&counted}, {&total}}, nothing,
                [&](const Task& task, const SeriesSlice& slice) {
                  add_slice(index, slice, by_value, task.thread);
                });
  }

  // The copies of a value are in one slice.
  void add_slice(std::size_t index, const SeriesSlice& slice, const SortKeys& by_value,
                 std::size_t thread) const {
    const Batch own = columns_of(slice.rows, keys_.size(), 5);
    const auto counted = own[3].ints();
    RowList starts = key_starts(slice.rows, by_value);
    starts.push_back(static_cast<std::uint32_t>(own.rows()));
    RowList firsts;
    RowList groups;
    std::vector<std::int64_t> counts;
    std::vector<std::int64_t> places;
    for (std::uint32_t i = 0, group = 0; i + 1 < starts.size(); ++i) {
      group += group + 1 < slice.starts.size() && slice.starts[group + 1] == starts[i] ? 1U : 0U;
      if (!own[0].is_null(starts[i])) {
        firsts.push_back(starts[i]);
        groups.push_back(group);
        places.push_back(counted[starts[i]] - own[1].ints()[starts[i]]);
        counts.push_back(counted[starts[i + 1] - 1] - places.back());
      }
    }
    if (firsts.empty()) {
      return;
    }
    const Batch ranked(firsts.size(), {share(take(own[0], firsts)), share(int_column(counts)),
                                       share(int_column(places)), share(take(own[4], firsts))});
    const ByValues& rule = *large_.grouping.aggregates[index].by_values;
    const std::unique_ptr<Aggregator> rest = rule.rest.make();
    rest->grow(slice.starts.size());
    rest->update(rule.arguments_of(ranked), groups);
    add_partials(
        thread, take(columns_of(slice.rows, 0, keys_.size()), slice.starts),
        [&](std::size_t i) { return i == index ? std::optional(rest->save()) : std::nullopt; });
  }

  Job& job_;
  const Partials& large_;
  SortKeys keys_;
  Partials small_;
  std::vector<std::size_t> firsts_;  // of each aggregate's states among the large partials' columns
};

}  // namespace

// This depends on the layout, so none of it is saved.
Partials within_memory(Job& job, Partials partials) {
  const absl::Cleanup restore = [&job, checkpoint = std::exchange(job.checkpoint, nullptr)] {
    job.checkpoint = checkpoint;
  };
  while (may_outgrow_memory(job, partials)) {
    partials = ValueSorter(job, partials).run();
  }
  return partials;
}

}  // namespace quern::detail
