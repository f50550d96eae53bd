// min, max, first, last, arg_min and arg_max: each keeps one row of a group.

#include <algorithm>
#include <array>

#include "aggregate/aggregates.h"
#include "aggregate/ranking.h"
#include "aggregate/row_order.h"
#include "columns/rows.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

/// A column whose values can be replaced any number of times in bounded memory.
class Slots {
 public:
  explicit Slots(Type type) : column_(type) {}

  const Column& column() const { return column_; }
  std::uint64_t* words() { return Storage::words(column_); }
  void grow(std::size_t rows) { column_.append(Column(column_.type(), rows), 0, rows); }

  void set(std::size_t slot, const Column& from, std::size_t from_row) {
    if (column_.type() == Type::Text) {
      set_text(slot, from, from_row);
    } else {
      Storage::words(column_)[slot] = Storage::words(from)[from_row];
    }
  }

 private:
  void set_text(std::size_t slot, const Column& from, std::size_t from_row) {
    const TextCell old = Storage::cells(column_)[slot];
    dead_bytes_ += old.is_inline() ? 0 : old.size;
    Storage::copy_row(column_, slot, from, from_row);
    if (dead_bytes_ > column_.bytes() / 2 + 4096) {
      column_ = take(column_, all_rows(column_.size()));
      dead_bytes_ = 0;
    }
  }

  Column column_;
  std::size_t dead_bytes_ = 0;
};

/// Keeps the arguments of the row whose `key` argument ranks best. If more follow the key, the last
/// is the order of the rows, which breaks ties. The result is the first argument.
///
/// A state is such a row, so merging is updating.
class BestRow final : public Aggregator {
 public:
  BestRow(const std::vector<Type>& types, std::size_t key, bool prefers_greater, bool prefers_later)
      : kept_(types.begin(), types.end()),
        key_(key),
        ranking_(types[key], prefers_greater, key == 0),
        prefers_later_(prefers_later),
        holds_text_(std::ranges::count(types, Type::Text) != 0) {}

  void grow(std::size_t groups) override {
    for (Slots& slots : kept_) {
      slots.grow(groups - is_empty_.size());
    }
    is_empty_.resize(groups, 1);
  }

  void update(const Batch& arguments, RowSpan groups) override {
    const Column& values = arguments[0];
    const Column& keys = arguments[key_];
    const Column& kept_keys = kept_[key_].column();
    const Ranking ranking = ranking_;
    const bool has_nulls = values.may_have_nulls() || keys.may_have_nulls();
    if (!has_nulls && !holds_text_) {
      switch (kept_.size()) {
        case 1: return update_words<1>(arguments, groups);
        case 2: return update_words<2>(arguments, groups);
        default: return update_words<3>(arguments, groups);
      }
    }
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (has_nulls && (values.is_null(row) || keys.is_null(row))) {
        continue;
      }
      const std::uint32_t group = groups[row];
      const int order = is_empty_[group] != 0 ? 1 : ranking.compare(keys, row, kept_keys, group);
      if (order > 0 || (order == 0 && wins_tie(arguments, row, group))) {
        is_empty_[group] = 0;
        for (std::size_t i = 0; i < kept_.size(); ++i) {
          kept_[i].set(group, *arguments.columns()[i], row);
        }
      }
    }
  }

  Batch save() const override {
    Batch states(is_empty_.size(), {share(finish())});
    for (const Slots& slots : std::span(kept_).subspan(1)) {
      states.add(slots.column());
    }
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override { update(states, groups); }

  Column finish() const override {
    Column results = kept_[0].column();
    for (std::size_t group = 0; group < is_empty_.size(); ++group) {
      if (is_empty_[group] != 0) {
        results.set_null(group);
      }
    }
    return results;
  }

  std::size_t bytes() const override {
    std::size_t total = is_empty_.size();
    for (const Slots& slots : kept_) {
      total += slots.column().bytes();
    }
    return total;
  }

 private:
  // The same as `update`, on plain arrays.
  template <std::size_t Count>
  void update_words(const Batch& arguments, RowSpan groups) {
    constexpr std::size_t key = Count == 1 ? 0 : 1;
    std::array<const std::uint64_t*, Count> in{};
    std::array<std::uint64_t*, Count> kept{};
    for (std::size_t i = 0; i < Count; ++i) {
      in[i] = Storage::words(arguments[i]);
      kept[i] = kept_[i].words();
    }
    const Ranking ranking = ranking_;
    const bool prefers_later = prefers_later_;
    std::uint8_t* is_empty = is_empty_.data();
    const auto offer = [=](std::uint32_t group, std::size_t row) {
      const std::int64_t theirs = ranking.rank_of(kept[key][group]);
      const std::int64_t ours = ranking.rank_of(in[key][row]);
      if constexpr (Count == 1) {
        // Whether a price is the best so far cannot be predicted, so this has no branch.
        const std::uint64_t wins = is_empty[group] | std::uint64_t{ours > theirs};
        is_empty[group] = 0;
        kept[0][group] ^= (kept[0][group] ^ in[0][row]) & (0 - wins);
      } else if (ours > theirs || is_empty[group] != 0 ||
                 (Count == 3 && ours == theirs &&
                  (in[Count - 1][row] > kept[Count - 1][group]) == prefers_later)) {
        is_empty[group] = 0;
        for (std::size_t i = 0; i < Count; ++i) {
          kept[i][group] = in[i][row];
        }
      }
    };
    const auto offer_run = [=](std::uint32_t group, std::size_t first, std::size_t count) {
      std::size_t best = first;
      std::int64_t best_rank = ranking.rank_of(in[key][first]);
      for (std::size_t row = first + 1; row < first + count; ++row) {
        const std::int64_t rank = ranking.rank_of(in[key][row]);
        const bool wins =
            rank > best_rank || (Count == 3 && rank == best_rank &&
                                 (in[Count - 1][row] > in[Count - 1][best]) == prefers_later);
        best = wins ? row : best;
        best_rank = std::max(rank, best_rank);
      }
      offer(group, best);
    };
    const auto offer_sweep = [=](std::uint32_t group, std::size_t first, std::size_t count) {
      for (std::uint32_t i = 0; i < count; ++i) {
        offer(group + i, first + i);
      }
    };
    if (!are_scattered(groups)) {
      for_stretches(groups, offer_run, offer_sweep, offer);
    } else if (are_far(is_empty_.size())) {
      for_rows_looking_ahead(groups, offer, kept[key]);
    } else {
      for_rows_looking_ahead(groups, offer);
    }
  }

  bool wins_tie(const Batch& arguments, std::size_t row, std::size_t group) const {
    return key_ + 1 < kept_.size() &&
           (values_of<std::int64_t>(*arguments.columns().back())[row] >
            values_of<std::int64_t>(kept_.back().column())[group]) == prefers_later_;
  }

  std::vector<Slots> kept_;
  std::vector<std::uint8_t> is_empty_;
  std::size_t key_;
  Ranking ranking_;
  bool prefers_later_;
  bool holds_text_;
};

auto definition(std::size_t least, std::size_t most, bool prefers_greater, bool prefers_later) {
  return [=](Call& call) {
    call.expect_count(least, most);
    const bool needs_order = most > 1;
    std::vector<Type> types = types_of(call.arguments());
    if (needs_order) {
      types.push_back(Type::Int64);
    }
    const auto make = [=] {
      return std::make_unique<BestRow>(types, needs_order ? 1 : 0, prefers_greater, prefers_later);
    };
    return Aggregate{call.type(0), call.arguments(), make, needs_order};
  };
}

}  // namespace

void add_extremes(Aggregates& aggregates) {
  for (const bool greater : {false, true}) {
    aggregates[greater ? "max" : "min"] = definition(1, 1, greater, false);
    aggregates[greater ? "last" : "first"] = definition(1, 2, greater, greater);
    aggregates[greater ? "arg_max" : "arg_min"] = definition(2, 2, greater, false);
    aggregates[greater ? "bool_or" : "bool_and"] = [greater](Call& call) {
      call.convert_all({Type::Bool});
      return definition(1, 1, greater, false)(call);
    };
  }
  aggregates["any_value"] = aggregates["first"];
}

}  // namespace quern::detail
