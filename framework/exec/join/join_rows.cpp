#include "exec/join/join_rows.h"

#include <algorithm>
#include <utility>

#include "expr/compose.h"
#include "expr/loops.h"
#include "plan/needs.h"

namespace quern::detail {
namespace {

JoinSide side_of_join(const Plan& plan, std::size_t input, const std::vector<bool>& tested) {
  const Join& step = *plan.as<Join>();
  const std::size_t first = input == 0 ? 0 : plan.input().schema().size();
  JoinSide side{
      {}, input == 0 ? step.left_keys : step.right_keys, {}, {}, columns_needed(plan, input)};
  for (const Field& field : plan.inputs()[input].schema()) {
    const std::size_t column = first + side.types.size();
    side.wanted.push_back((input == 0 || step.gives_pairs()) && plan.needs().columns[column]);
    side.tested.push_back(tested[column]);
    side.types.push_back(field.type);
  }
  return side;
}

// With a column for their numbers.
Batch null_rows(const JoinSide& side, const std::vector<bool>& present, std::size_t rows) {
  Batch batch(rows);
  for (std::size_t i = 0; i < side.types.size(); ++i) {
    batch.add(present[i] ? share(null_column(side.types[i], rows)) : nullptr);
  }
  batch.add(null_column(Type::Int64, rows));
  return batch;
}

// The listed rows of the `present` columns, and then perhaps of the numbers.
Batch taken(const Batch& rows, const std::vector<bool>& present, bool with_numbers, RowSpan list,
            bool is_all = false) {
  Batch own = keep_columns(rows, present);
  if (with_numbers) {
    own.add(rows.columns().back());
  }
  return is_all ? own : take(own, list);
}

std::vector<Type> key_types(const JoinSide& side) {
  std::vector<Type> types(side.keys.size());
  std::ranges::transform(side.keys, types.begin(),
                         [&](std::size_t key) { return side.types[key]; });
  return types;
}

}  // namespace

JoinRule::JoinRule(const Plan& plan)
    : step(*plan.as<Join>()),
      condition(step.conditions.empty() ? nullptr : all_hold(step.conditions)) {
  std::vector<bool> tested(plan.input().schema().size() + plan.inputs()[1].schema().size());
  mark_columns(step.conditions, tested);
  left = side_of_join(plan, 0, tested);
  right = side_of_join(plan, 1, tested);
}

Joiner::Joiner(const JoinRule& rule, Batch right_rows, const Team& team)
    : rule_(rule),
      right_rows_(right_rows.rows()),
      rows_(right_rows_ != 0 ? std::move(right_rows) : null_rows(rule.right, rule.right.needed, 0)),
      table_(pick_columns(rows_, rule.right.keys), key_types(rule.right), rule.step.matches_null,
             team),
      band_(Band::of(rule.step.conditions, rule.left.types.size(), rows_, table_)),
      was_matched_(rule.step.keeps_right() ? right_rows_ : 0) {
  if (rule.step.keeps_left() && rule.step.gives_pairs()) {
    // A column at a time, so that few are held twice.
    std::vector<ColumnPtr> columns = std::exchange(rows_, {}).columns();
    team.for_each(columns.size(), [&](std::size_t i, std::size_t) {
      if (columns[i]) {
        Column longer(columns[i]->type());
        Storage::reserve(longer, right_rows_ + 1);
        longer.append(*columns[i], 0, right_rows_);
        longer.append_null();
        columns[i] = share(std::move(longer));
      }
    });
    rows_ = Batch(right_rows_ + 1, std::move(columns));
  }
}

void Joiner::join(const Batch& left_rows, LeftMatches& matches, bool is_last,
                  const OnRows& on_rows) {
  if (rule_.step.gives_pairs()) {
    give_pairs(left_rows, matches, is_last, on_rows);
    return;
  }
  seek_matches(left_rows, matches);
  if (is_last) {
    give_left(left_rows, matches, on_rows);
  }
}

std::vector<RowSpan> Joiner::candidates_of(const Batch& left_rows, const RowList& numbers) const {
  std::vector<RowSpan> candidates(numbers.size());
  std::ranges::transform(numbers, candidates.begin(),
                         [this](std::uint32_t number) { return table_.rows_of(number); });
  if (band_) {
    band_->narrow(left_rows, candidates);
  }
  return candidates;
}

ColumnPtr Joiner::test(const Batch& left_rows, const Pairs& pairs, Faults& faults) const {
  Batch both = taken(left_rows, rule_.left.tested, false, pairs.left);
  const Batch right = taken(rows_, rule_.right.tested, false, pairs.right);
  std::ranges::for_each(right.columns(), [&](const ColumnPtr& column) { both.add(column); });
  return evaluate(*rule_.condition, both, faults);
}

Batch Joiner::right_output(RowSpan rows) const {
  const bool has_numbers = rows_.columns().back() != nullptr;
  Batch output = taken(rows_, rule_.right.wanted, rule_.gives_numbers && has_numbers, rows);
  if (rule_.gives_numbers && !has_numbers) {
    output.add(tabulate(Type::Int64, rows.size(), [rows](std::size_t i) { return rows[i]; }));
  }
  return output;
}

// Each batch ends with its numbers if the rule gives those, and they go last.
Batch Joiner::output_of(const Batch& left, const Batch& right) const {
  std::vector<ColumnPtr> columns = left.columns();
  const std::size_t numbers = rule_.gives_numbers ? 1 : 0;
  const auto end = right.columns().end() - static_cast<std::ptrdiff_t>(numbers);
  columns.insert(columns.end() - static_cast<std::ptrdiff_t>(numbers), right.columns().begin(),
                 end);
  columns.insert(columns.end(), end, right.columns().end());
  return Batch(left.rows(), std::move(columns));
}

// For a look-up, where no left row has two matches. Returns the number of pairs.
std::size_t Joiner::pair_singly(const RowList& numbers, bool keeps_left, Pairs& pairs) const {
  std::size_t count = 0;
  const auto none = static_cast<std::uint32_t>(right_rows_);
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    const std::uint32_t match = std::min(table_.first_row_of(numbers[row]), none);
    pairs.left[count] = row;
    pairs.right[count] = match;
    count += keeps_left || match != none ? 1U : 0U;
  }
  return count;
}

// A left row that may be kept alone is followed by a pair with no right row. With a condition, only
// `keep_matches` can tell whether that stays.
void Joiner::give_pairs(const Batch& left_rows, LeftMatches& matches, bool is_last,
                        const OnRows& on_rows) {
  const RowList numbers = table_.find(pick_columns(left_rows, rule_.left.keys));
  const bool keeps_left = is_last && rule_.step.keeps_left();
  const bool is_certain = !rule_.condition;
  const std::size_t room = std::max(batch_rows, numbers.size());
  Pairs pairs{RowList(room), RowList(room)};
  std::size_t count = 0;
  const auto flush = [&] {
    pairs.left.resize(count);
    pairs.right.resize(std::exchange(count, 0));
    keep_matches(left_rows, pairs, matches);
    const bool is_each_once = pairs.left.size() == numbers.size() &&
                              std::ranges::adjacent_find(pairs.left) == pairs.left.end();
    if (!pairs.left.empty()) {
      on_rows(output_of(taken(left_rows, rule_.left.wanted, rule_.gives_numbers, pairs.left,
                              is_each_once),
                        right_output(pairs.right)),
              pairs.left);
    }
  };
  const auto add = [&](std::uint32_t left_row, std::uint32_t right_row) {
    pairs.left[count] = left_row;
    pairs.right[count] = right_row;
    if (++count == room) {
      flush();
      pairs.left.resize(room);
      pairs.right.resize(room);
    }
  };
  if (is_certain && table_.most_matches() <= 1) {
    count = pair_singly(numbers, keeps_left, pairs);
    flush();
    return;
  }
  const auto narrowed = band_ ? candidates_of(left_rows, numbers) : std::vector<RowSpan>();
  RowList in_order;
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    RowSpan candidates = table_.rows_of(numbers[row]);
    if (band_ && narrowed[row].size() < candidates.size()) {
      in_order.assign(narrowed[row].begin(), narrowed[row].end());
      std::ranges::sort(in_order);
      candidates = in_order;
    }
    for (const std::uint32_t candidate : candidates) {
      add(row, candidate);
    }
    if (keeps_left && (candidates.empty() || !is_certain)) {
      add(row, static_cast<std::uint32_t>(right_rows_));
    }
  }
  if (count != 0) {
    flush();
  }
}

void Joiner::keep_matches(const Batch& left_rows, Pairs& pairs, LeftMatches& matches) {
  if (!rule_.condition && rule_.step.kind == Join::Kind::Inner) {
    return;
  }
  Faults faults;
  const ColumnPtr passes = rule_.condition ? test(left_rows, pairs, faults) : nullptr;
  std::erase_if(faults, [&](const Fault& fault) { return pairs.right[fault.row] == right_rows_; });
  if (!faults.empty()) {
    throw Error(earliest(faults).cause, earliest(faults).hint);
  }
  const std::int64_t* holds = passes ? passes->ints().data() : nullptr;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < pairs.left.size(); ++i) {
    const std::uint32_t left = pairs.left[i];
    const std::uint32_t right = pairs.right[i];
    const bool is_match = right != right_rows_ && (holds == nullptr || holds[i] != 0);
    pairs.left[kept] = left;
    pairs.right[kept] = right;
    kept += is_match || (right == right_rows_ && matches.is_matched[left] == 0) ? 1U : 0U;
    matches.is_matched[left] |= is_match ? 1 : 0;
    if (!was_matched_.empty() && is_match && !was_matched(right)) {
      was_matched_[right].store(true, std::memory_order_relaxed);
    }
  }
  pairs.left.resize(kept);
  pairs.right.resize(kept);
}

// The rows that have no match yet try ever more candidates at a time.
void Joiner::seek_matches(const Batch& left_rows, LeftMatches& matches) const {
  const RowList numbers = table_.find(pick_columns(left_rows, rule_.left.keys));
  if (!rule_.condition) {
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      const bool has_match = table_.first_row_of(numbers[row]) != KeyTable::missing;
      matches.is_matched[row] |= has_match ? 1 : 0;
    }
    return;
  }
  const std::vector<RowSpan> candidates = candidates_of(left_rows, numbers);
  RowList open;
  for (std::uint32_t row = 0; row < numbers.size(); ++row) {
    if (!candidates[row].empty() && matches.is_matched[row] == 0) {
      open.push_back(row);
    }
  }
  Pairs pairs;
  const auto flush = [&] {
    Faults faults;
    const ColumnPtr passes = test(left_rows, pairs, faults);
    for (std::size_t i = 0; i < pairs.left.size(); ++i) {
      matches.is_matched[pairs.left[i]] |=
          static_cast<std::uint8_t>(values_of<std::int64_t>(*passes)[i]);
    }
    for (const Fault& fault : faults) {
      matches.faults.emplace(pairs.left[fault.row], fault.cause);
    }
    pairs.clear();
  };
  for (std::size_t tried = 0, step = 2; !open.empty();
       tried += step, step = std::min(2 * step, batch_rows)) {
    for (const std::uint32_t row : open) {
      const RowSpan rest = candidates[row].subspan(tried);
      const RowSpan next = rest.first(std::min(step, rest.size()));
      pairs.right.insert(pairs.right.end(), next.begin(), next.end());
      pairs.left.resize(pairs.right.size(), row);
      if (pairs.left.size() >= batch_rows || row == open.back()) {
        flush();
      }
    }
    std::erase_if(open, [&](std::uint32_t row) {
      return matches.is_matched[row] != 0 || candidates[row].size() <= tried + step;
    });
  }
}

void Joiner::give_left(const Batch& left_rows, const LeftMatches& matches,
                       const OnRows& on_rows) const {
  for (const auto& [row, cause] : matches.faults) {
    if (matches.is_matched[row] == 0) {
      throw Error(cause);
    }
  }
  const Join::Kind kind = rule_.step.kind;
  RowList rows = all_rows(left_rows.rows());
  if (kind != Join::Kind::Mark) {
    std::erase_if(rows, [&](std::uint32_t row) {
      return (matches.is_matched[row] != 0) == (kind == Join::Kind::Anti);
    });
  }
  std::vector<ColumnPtr> columns = taken(left_rows, rule_.left.wanted, rule_.gives_numbers, rows,
                                         rows.size() == left_rows.rows())
                                       .columns();
  if (kind == Join::Kind::Mark) {
    columns.insert(columns.begin() + std::ssize(rule_.left.types),
                   share(tabulate(Type::Bool, rows.size(),
                                  [&](std::size_t row) { return matches.is_matched[row]; })));
  }
  if (!rows.empty()) {
    on_rows(Batch(rows.size(), std::move(columns)), rows);
  }
}

Batch Joiner::unmatched(RowSpan right_rows) const {
  const Batch left = null_rows(rule_.left, rule_.left.wanted, right_rows.size());
  return output_of(taken(left, rule_.left.wanted, rule_.gives_numbers, {}, true),
                   right_output(right_rows));
}

}  // namespace quern::detail
