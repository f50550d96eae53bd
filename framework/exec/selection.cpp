#include "exec/selection.h"

#include <algorithm>
#include <numeric>

#include "connector/dictionary.h"
#include "exec/rounds.h"

namespace quern::detail {
namespace {

// Whether `condition` only tests columns for nulls, and is `outcome` in all rows as they have none.
bool is_settled(const Expr& condition, bool outcome, const std::vector<ColumnPtr>& columns) {
  const auto all_are = [&](bool each) {
    return std::ranges::all_of(
        condition.arguments, [&](const ExprPtr& part) { return is_settled(*part, each, columns); });
  };
  switch (condition.shape) {
    case Expr::Shape::Not: return all_are(!outcome);
    case Expr::Shape::And:
    case Expr::Shape::Or: return all_are(outcome);
    case Expr::Shape::IsNull: {
      const Expr& value = *condition.arguments[0];
      return !outcome && value.kind == Expr::Kind::Column &&
             !columns[value.column]->may_have_nulls();
    }
    default: return false;
  }
}

/// The rows that are still in the running, and what has been converted of them.
class Candidates {
 public:
  Candidates(const LazyRows& source, std::size_t begin, std::size_t end, std::size_t width)
      : source_(source), rows_(end - begin), columns_(width) {
    std::iota(rows_.begin(), rows_.end(), static_cast<std::uint32_t>(begin));
  }

  const RowList& rows() const { return rows_; }
  Batch batch() const { return Batch(rows_.size(), columns_); }

  Faults faults() const {
    Faults all;
    for (const Tagged& tagged : faults_) {
      all.push_back(tagged.fault);
    }
    return all;
  }

  void convert(const std::vector<bool>& wanted) {
    for (std::size_t column = 0; column < wanted.size(); ++column) {
      if (wanted[column] && !columns_[column]) {
        Faults faults;
        columns_[column] = source_.convert(column, rows_, faults);
        for (Fault& fault : faults) {
          faults_.push_back({std::move(fault), column});
        }
      }
    }
  }

  void filter(const Expr& condition, const std::vector<bool>& its_columns) {
    if (filter_by_codes(condition, its_columns)) {
      return;
    }
    convert(its_columns);
    if (is_settled(condition, true, columns_)) {
      return;
    }
    Faults faults;
    ColumnPtr passes = evaluate(condition, batch(), faults);
    if (!faults.empty() || !faults_.empty()) {
      Column undecided = *passes;
      for (const Tagged& tagged : faults_) {
        undecided.ints()[tagged.fault.row] |= tagged.column && its_columns[*tagged.column] ? 1 : 0;
      }
      for (Fault& fault : faults) {
        undecided.ints()[fault.row] = 1;
        faults_.push_back({std::move(fault), std::nullopt});
      }
      passes = share(std::move(undecided));
    }
    keep([verdicts = passes->ints()](std::size_t row) { return verdicts[row]; });
  }

 private:
  struct Tagged {
    Fault fault;
    std::optional<std::size_t> column;  // that could not be converted
  };

  // A condition on one coded column is computed for the dictionary, and no row is converted for it.
  bool filter_by_codes(const Expr& condition, const std::vector<bool>& its_columns) {
    const auto first = std::ranges::find(its_columns, true);
    const auto column = static_cast<std::size_t>(first - its_columns.begin());
    if (condition.calls_user || std::count(first, its_columns.end(), true) != 1 ||
        columns_[column]) {
      return false;
    }
    RowSpan codes;
    const Dictionary* dictionary = source_.codes(column, codes);
    const ColumnPtr verdicts =
        dictionary != nullptr ? dictionary->verdicts(condition, column) : nullptr;
    if (verdicts) {
      keep([&, passes = verdicts->ints()](std::size_t row) { return passes[codes[rows_[row]]]; });
    }
    return verdicts != nullptr;
  }

  // `passes` gives 0 or 1 for a place among the rows.
  template <class Passes>
  void keep(Passes passes) {
    const std::size_t size = rows_.size();
    std::int64_t all_pass = 1;
    for (std::size_t row = 0; row < size; ++row) {
      all_pass &= passes(row);
    }
    if (all_pass != 0) {
      return;
    }
    RowList kept(size);
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < size; ++row) {
      const auto pass = static_cast<std::size_t>(passes(row));
      kept[count] = row;
      rows_[count] = rows_[row];
      count += pass;
    }
    kept.resize(count);
    columns_ = take(Batch(size, std::move(columns_)), kept).columns();
    rows_.resize(count);
    std::erase_if(faults_, [&kept](const Tagged& tagged) {
      return !std::ranges::binary_search(kept, tagged.fault.row);
    });
    for (Tagged& tagged : faults_) {
      tagged.fault.row = static_cast<std::uint32_t>(
          std::ranges::lower_bound(kept, tagged.fault.row) - kept.begin());
    }
  }

  const LazyRows& source_;
  RowList rows_;
  std::vector<ColumnPtr> columns_;
  std::vector<Tagged> faults_;
};

}  // namespace

Selection::Selection(const std::vector<ExprPtr>& conditions, std::vector<bool> wanted)
    : wanted_(std::move(wanted)), used_(wanted_) {
  mark_columns(conditions, used_);
  for (const ExprPtr& expr : conditions) {
    mark_columns(
        *expr, conditions_.emplace_back(Condition{expr, std::vector<bool>(used_.size())}).columns);
  }
}

void Selection::push(const LazyRows& rows, std::size_t begin, std::size_t end, Consumer& consumer,
                     const Task& task, const OnDropped& on_dropped) const {
  Team::heed_stop_in_task();
  Candidates candidates(rows, begin, end, used_.size());
  const RowList& passed = candidates.rows();
  const auto count_up_to = [&](std::size_t row) {
    if (on_dropped) {
      on_dropped(row - begin -
                 static_cast<std::size_t>(std::ranges::lower_bound(passed, row) - passed.begin()));
    }
  };
  for (auto condition = conditions_.begin(); condition != conditions_.end() && !passed.empty();
       ++condition) {
    candidates.filter(*condition->expr, condition->columns);
  }
  try {
    if (!passed.empty()) {
      candidates.convert(wanted_);
      push_selected(consumer, task, keep_columns(candidates.batch(), wanted_), passed,
                    candidates.faults());
    }
  } catch (const RowError& error) {
    count_up_to(error.fault.row);
    throw;
  }
  count_up_to(end);
}

void Selection::push(const Batch& batch, Consumer& consumer, const Task& task,
                     const OnDropped& on_dropped) const {
  push(ReadyRows(batch), 0, batch.rows(), consumer, task, on_dropped);
}

}  // namespace quern::detail
