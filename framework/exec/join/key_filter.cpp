// A set of one side's keys goes to the other side's scan, which then converts nothing but the key
// of most rows that match nothing. A short list of keys lets a table skip chunks, too. Of more
// keys than a set should hold, the range goes, as two long series often cover different times.

#include "exec/join/key_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "exec/join/key_bits.h"
#include "expr/loops.h"
#include "optimizer/rules.h"
#include "plan/estimates.h"
#include "shuffle/quantiles.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t most_filtering_rows = 1 << 21;
constexpr std::uint64_t most_listed_rows = 4096;

/// One column of a known side's keys. All that it does is collective.
class KnownKey {
 public:
  KnownKey(Job& job, const KnownSide& side, std::size_t column)
      : job_(job), side_(side), column_(column), type_(side.plan.schema()[column].type) {}

  ExprPtr may_match(const ExprPtr& key) const {
    const auto bits = std::make_shared<KeyBits>(side_.rows, range());
    for_each_block([&](const Batch& own) { bits->add(own); });
    if (job_.cluster().size() > 1) {
      bits->share(job_.cluster());
    }
    const ExprPtr test =
        call_expr(bits->identity(), Type::Bool, key->text + " may have a match", {key},
                  [bits](const Batch& in, Faults&) { return bits->may_hold(in); });
    return side_.rows <= most_listed_rows && type_ != Type::Float64
               ? shaped(test, Expr::Shape::In, list())
               : test;
  }

  /// For a key that holds integers.
  ExprPtr is_in_range(const ExprPtr& key) const {
    const IntRange all = range();
    const auto least = static_cast<std::uint64_t>(all.least);
    const std::uint64_t span = static_cast<std::uint64_t>(all.greatest) - least;
    return call_expr(fmt::format("within {} {}", least, span), Type::Bool,
                     key->text + " may have a match", {key}, [=](const Batch& in, Faults&) {
                       return tabulate(Type::Bool, in.rows(),
                                       [=, values = Storage::words(in[0])](std::size_t row) {
                                         return values[row] - least <= span;
                                       });
                     });
  }

  bool has_null() const {
    std::atomic<bool> found = false;
    for_each_block([&](const Batch& own) {
      const Column& column = own[0];
      if (column.may_have_nulls() &&
          std::count(Storage::nulls(column), Storage::nulls(column) + column.size(), 1) != 0) {
        found = true;
      }
    });
    return job_.cluster().max(found ? 1 : 0) != 0;
  }

 private:
  void for_each_block(const std::function<void(const Batch&)>& work) const {
    std::vector<bool> wanted(side_.plan.schema().size());
    wanted[column_] = true;
    job_.team().for_each(side_.blocks.size(), [&](std::size_t i, std::size_t) {
      work(pick_columns(side_.store.get(*side_.blocks[i], wanted), {column_}));
    });
  }

  IntRange range() const {
    IntRange all;
    if (!holds_ints(type_)) {
      return all;
    }
    std::mutex mutex;
    for_each_block([&](const Batch& own) {
      const IntRange found = range_of_ints(own[0]);
      const std::scoped_lock lock(mutex);
      all = all.with(found);
    });
    Bytes bytes;
    put(bytes, all);
    for (const Bytes& theirs : job_.cluster().all_gather(bytes)) {
      all = all.with(WireReader(theirs).get<IntRange>());
    }
    return all;
  }

  // Sorted, and with no nulls.
  ColumnPtr list() const {
    BatchBuffer own;
    for (const Block* block : side_.blocks) {
      own.append(pick_columns(side_.store.get(*block), {column_}));
    }
    const Batch all = gather_rows(job_.cluster(), own.view());
    if (all.rows() == 0) {
      return share(Column(type_));
    }
    const Batch keys = sorted(all, {{0}});
    RowList firsts = key_starts(keys, leading_keys(1));
    std::erase_if(firsts, [&](std::uint32_t row) { return keys[0].is_null(row); });
    return share(take(keys[0], firsts));
  }

  Job& job_;
  const KnownSide& side_;
  std::size_t column_;
  Type type_;
};

double values_of_key(const Plan& plan, std::size_t column) {
  return possible_values(plan, column_expr(plan.schema(), column));
}

// A large input that no condition has thinned is likely to have all keys.
bool may_lack_keys(double rows, double own_values, double other_values) {
  const bool is_whole = rows > 0.9 * own_values;
  return rows <= most_filtering_rows && (is_whole ? 8 : 2) * rows < other_values;
}

// Whoever asks for the bad rows of an input gets them all, whether they would match or not.
bool keeps_rejects(const Plan& plan) {
  return any_step(plan, [](const Plan& step) {
    const auto* read = step.as<Read>();
    return read != nullptr && read->source->rejects() != nullptr;
  });
}

// The most rows that a step which holds its rows takes in.
std::uint64_t rows_held_for(const Plan& plan) {
  if (is_row_wise(plan)) {
    return plan.as<Filter>() != nullptr && comes_from_scan(plan) ? plan.rows()
                                                                 : rows_held_for(plan.input());
  }
  const bool takes_all = plan.as<Aggregation>() != nullptr || plan.as<Window>() != nullptr;
  return takes_all ? plan.input().rows() : plan.rows();
}

}  // namespace

Plan filtered_by_keys(Job& job, const Join& step, const KnownSide& known, Plan other,
                      const std::vector<std::size_t>& keys) {
  if (keeps_rejects(other)) {
    return other;
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const KnownKey own(job, known, known.keys[i]);
    const auto is_repeat = [&](std::size_t earlier) { return keys[earlier] == keys[i]; };
    const bool sends_set =
        may_lack_keys(static_cast<double>(known.rows), values_of_key(known.plan, known.keys[i]),
                      values_of_key(other, keys[i]));
    const bool sends_range =
        known.rows > most_filtering_rows && holds_ints(known.plan.schema()[known.keys[i]].type);
    if (std::ranges::none_of(all_rows(i), is_repeat) && (sends_set || sends_range) &&
        !(step.matches_null[i] && own.has_null())) {
      const ExprPtr key = column_expr(other.schema(), keys[i]);
      other = filtered_early(other, sends_set ? own.may_match(key) : own.is_in_range(key))
                  .value_or(other);
    }
  }
  return other;
}

bool may_filter_right(const Plan& join) {
  constexpr std::uint64_t least_ratio = 2;
  const Join& step = *join.as<Join>();
  return !step.keeps_right() && join.needs().limit == no_limit && !step.left_keys.empty() &&
         !keeps_rejects(join.inputs()[1]) && join.input().rows() <= most_filtering_rows &&
         least_ratio * join.input().rows() < rows_held_for(join.inputs()[1]);
}

}  // namespace quern::detail
