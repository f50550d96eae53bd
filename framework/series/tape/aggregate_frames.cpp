// Any aggregate over any frames, by merging states. The edges of a batch of frames cut the tape
// into parts, and a frame is a few nodes of a binary tree over those. So a batch takes the same
// memory however wide its frames are.

#include <algorithm>
#include <map>

#include "expr/loops.h"
#include "series/tape/frames.h"

namespace quern::detail {
namespace {

/// Adds stretches of a tape to states. Long ones are made of aligned blocks, whose states it keeps
/// for a while.
class StretchAdder {
 public:
  static constexpr std::uint64_t block_rows = 1024;

  StretchAdder(const Tape& tape, Aggregate aggregate)
      : tape_(tape), aggregate_(std::move(aggregate)) {}

  const Aggregate& aggregate() const { return aggregate_; }

  std::unique_ptr<Aggregator> start(std::size_t groups) const {
    std::unique_ptr<Aggregator> states = aggregate_.make();
    states->grow(groups);
    return states;
  }

  /// A row for each of `groups`.
  void add_rows(Aggregator& states, std::uint64_t begin, RowSpan groups) const {
    Faults none;
    Batch arguments =
        evaluate(aggregate_.arguments, tape_.read(begin, begin + groups.size()), none);
    if (aggregate_.needs_order) {
      arguments.add(tabulate(Type::Int64, groups.size(), [=](std::size_t i) { return begin + i; }));
    }
    states.update(arguments, groups);
  }

  void add(Aggregator& states, std::uint32_t group, Frames::Span rows) {
    for (std::uint64_t size = 0; rows.begin < rows.end; rows.begin += size) {
      const auto fits = [&](std::uint64_t block) {
        return rows.begin % block == 0 && block <= rows.size() && !aggregate_.holds_rows;
      };
      size = std::min(rows.size(), block_rows - rows.begin % block_rows);
      if (!fits(block_rows)) {
        add_rows(states, rows.begin, RowList(size, group));
        continue;
      }
      while (fits(size * fan_out)) {
        size *= fan_out;
      }
      states.merge(block(rows.begin, size), {&group, 1});
    }
  }

 private:
  static constexpr std::uint64_t fan_out = 16;
  static constexpr std::size_t most_kept = 256;  // of each size

  Batch block(std::uint64_t begin, std::uint64_t size) {
    std::map<std::uint64_t, Batch>& kept = blocks_[size];
    if (const auto found = kept.find(begin); found != kept.end()) {
      return found->second;
    }
    const std::unique_ptr<Aggregator> state = start(1);
    if (size == block_rows) {
      add_rows(*state, begin, RowList(size));
    }
    for (std::uint64_t i = 0; size != block_rows && i < fan_out; ++i) {
      state->merge(block(begin + i * (size / fan_out), size / fan_out), RowList(1));
    }
    if (kept.size() == most_kept) {
      kept.clear();
    }
    return kept[begin] = state->save();
  }

  const Tape& tape_;
  Aggregate aggregate_;
  std::map<std::uint64_t, std::map<std::uint64_t, Batch>> blocks_;  // by size and first row
};

// Ascending. Within a short reach, each row is a part.
std::vector<std::uint64_t> cuts_for(const std::vector<Frames::Span>& frames) {
  const std::uint64_t first = std::ranges::min(frames, {}, &Frames::Span::begin).begin;
  const std::uint64_t last = std::ranges::max(frames, {}, &Frames::Span::end).end;
  std::vector<std::uint64_t> cuts;
  if (last - first <= 2 * frames.size()) {
    for (std::uint64_t row = first; row <= last; ++row) {
      cuts.push_back(row);
    }
    return cuts;
  }
  for (const auto edge : {&Frames::Span::begin, &Frames::Span::end}) {
    std::ranges::transform(frames, std::back_inserter(cuts), edge);
  }
  std::ranges::stable_sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

Batch states_of_parts(StretchAdder& adder, const std::vector<std::uint64_t>& cuts) {
  const std::unique_ptr<Aggregator> states = adder.start(cuts.size() - 1);
  RowList groups;  // of short parts that follow each other
  for (std::uint32_t part = 0; part < cuts.size(); ++part) {
    const std::uint64_t size = part + 1 < cuts.size() ? cuts[part + 1] - cuts[part] : 0;
    const bool is_short = size != 0 && size < StretchAdder::block_rows;
    if (!groups.empty() && (!is_short || groups.size() >= batch_rows)) {
      adder.add_rows(*states, cuts[part] - groups.size(), groups);
      groups.clear();
    }
    if (is_short) {
      groups.resize(groups.size() + size, part);
    } else {
      adder.add(*states, part, {cuts[part], cuts[part] + size});
    }
  }
  return states->save();
}

// The frames as stretches of parts.
std::vector<Frames::Span> in_parts(std::vector<Frames::Span> frames,
                                   const std::vector<std::uint64_t>& cuts) {
  for (const auto edge : {&Frames::Span::begin, &Frames::Span::end}) {
    std::size_t at = 0;
    for (Frames::Span& frame : frames) {
      at += cuts[at] < frame.*edge ? 1U : 0U;
      if (cuts[at] != frame.*edge) {
        at = static_cast<std::size_t>(std::ranges::lower_bound(cuts, frame.*edge) - cuts.begin());
      }
      frame.*edge = at;
    }
  }
  return frames;
}

Batch merged_in_pairs(const StretchAdder& adder, const Batch& states) {
  RowList pairs(states.rows());
  for (std::uint32_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = i / 2;
  }
  const std::unique_ptr<Aggregator> merged = adder.start((pairs.size() + 1) / 2);
  merged->merge(states, pairs);
  return merged->save();
}

ColumnPtr by_tree(StretchAdder& adder, const std::vector<Frames::Span>& frames, Faults& faults) {
  const std::vector<std::uint64_t> cuts = cuts_for(frames);
  std::vector<Frames::Span> spans = in_parts(frames, cuts);
  const std::unique_ptr<Aggregator> results = adder.start(frames.size());
  RowList nodes;
  RowList groups;
  for (Batch level = states_of_parts(adder, cuts);; level = merged_in_pairs(adder, level)) {
    bool has_more = false;
    for (std::uint32_t i = 0; i < spans.size(); ++i) {
      auto& [begin, end] = spans[i];
      if (begin < end && begin % 2 == 1) {
        nodes.push_back(static_cast<std::uint32_t>(begin++));
      }
      if (begin < end && end % 2 == 1) {
        nodes.push_back(static_cast<std::uint32_t>(--end));
      }
      groups.resize(nodes.size(), i);
      begin /= 2;
      end /= 2;
      has_more = has_more || begin < end;
    }
    if (!nodes.empty()) {
      results->merge(take(level, nodes), groups);
    }
    if (!has_more) {
      return finish(adder.aggregate(), *results, frames.size(), faults);
    }
    nodes.clear();
    groups.clear();
  }
}

// For states that are as large as their rows, so that merging saves nothing.
ColumnPtr one_by_one(StretchAdder& adder, const std::vector<Frames::Span>& frames, Faults& faults) {
  Column out(adder.aggregate().type);
  for (std::uint32_t i = 0; i < frames.size(); ++i) {
    const std::unique_ptr<Aggregator> state = adder.start(1);
    adder.add(*state, 0, frames[i]);
    const std::size_t known = faults.size();
    out.append(*finish(adder.aggregate(), *state, 1, faults), 0, 1);
    for (Fault& fault : std::span(faults).subspan(known)) {
      fault.row = i;
    }
  }
  return share(std::move(out));
}

}  // namespace

OverFrames aggregate_frames(const Tape& tape, const Aggregate& aggregate) {
  if (aggregate.by_values && aggregate.by_values->kind != ByValues::Kind::Other) {
    return rank_frames(tape, aggregate);
  }
  return [adder = StretchAdder(tape, aggregate)](const Frames& rows, Faults& faults) mutable {
    std::vector<Frames::Span> distinct;
    RowList first_rows;
    RowList numbers(rows.frames.size());
    for (std::uint32_t i = 0; i < numbers.size(); ++i) {
      if (i == 0 || rows.frames[i] != distinct.back()) {
        distinct.push_back(rows.frames[i]);
        first_rows.push_back(i);
      }
      numbers[i] = static_cast<std::uint32_t>(distinct.size() - 1);
    }
    const ColumnPtr results =
        (adder.aggregate().holds_rows ? one_by_one : by_tree)(adder, distinct, faults);
    for (Fault& fault : faults) {
      fault.row = first_rows[fault.row];
    }
    return take(*results, numbers);
  };
}

}  // namespace quern::detail
