// An aggregate is known only at the end of a series. So it is computed backward, which leaves it on
// the first row, and then copied forward.

#include <algorithm>

#include "columns/storage.h"
#include "expr/loops.h"
#include "series/function.h"

namespace quern::detail {
namespace {

/// The aggregate on the last row that it is shown of each series, and null on the others.
class Total final : public SeriesState {
 public:
  explicit Total(Aggregate aggregate) : aggregate_(std::move(aggregate)) { restart(); }

  Column run(const Stretch& stretch, Faults& faults) override {
    const std::size_t rows = stretch.arguments.rows();
    RowList groups(rows);
    RowList last_rows;
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      if (is_new && begin == 0) {
        restart();
      }
      std::fill(groups.data() + begin, groups.data() + end, last_rows.size());
      last_rows.push_back(static_cast<std::uint32_t>(end - 1));
    });
    Batch arguments = stretch.arguments;
    if (aggregate_.needs_order) {
      arguments.add(tabulate(Type::Int64, rows, [this](std::size_t row) {
        return -seen_ - static_cast<std::int64_t>(row);
      }));
    }
    seen_ += static_cast<std::int64_t>(rows);
    aggregator_->grow(last_rows.size());
    aggregator_->update(arguments, groups);
    Column out = null_column(aggregate_.type, rows);
    if (last_rows.size() > 1 || stretch.is_complete) {
      finish_series(last_rows, stretch.is_complete, out, faults);
    }
    return out;
  }

  void save(Bytes& out) const override {
    put(out, seen_);
    put_batch(out, aggregator_->save());
  }

  void load(WireReader& in) override {
    seen_ = in.get<std::int64_t>();
    aggregator_->merge(in.get_batch(), all_rows(1));
  }

 private:
  void restart() {
    aggregator_ = aggregate_.make();
    aggregator_->grow(1);
  }

  void finish_series(RowSpan last_rows, bool is_complete, Column& out, Faults& faults) {
    const std::size_t finished = last_rows.size() - (is_complete ? 0 : 1);
    Faults own;
    const ColumnPtr results = finish(aggregate_, *aggregator_, last_rows.size(), own);
    for (std::size_t group = 0; group < finished; ++group) {
      Storage::copy_row(out, last_rows[group], *results, group);
    }
    for (Fault& fault : own) {
      if (fault.row < finished) {
        fault.row = last_rows[fault.row];
        faults.push_back(std::move(fault));
      }
    }
    const Batch open_state = is_complete ? Batch() : slice(aggregator_->save(), finished, 1);
    restart();
    if (!is_complete) {
      aggregator_->merge(open_state, all_rows(1));
    }
  }

  Aggregate aggregate_;
  std::unique_ptr<Aggregator> aggregator_;  // whose group 0 is the current series
  std::int64_t seen_ = 0;
};

/// The value of each series' first row.
class First final : public SeriesState {
 public:
  Column run(const Stretch& stretch, Faults& /*faults*/) override {
    const Batch& in = stretch.arguments;
    RowList firsts(in.rows());
    std::size_t continued = 0;
    stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
      std::fill(firsts.data() + begin, firsts.data() + end, begin);
      continued = !is_new && first_.rows() != 0 ? end : continued;
    });
    Column out = take(in[0], firsts);
    for (std::size_t row = 0; row < continued; ++row) {
      Storage::copy_row(out, row, first_[0], 0);
    }
    first_ = Batch(1, {share(repeat(out, out.size() - 1, 1))});
    return out;
  }

  void save(Bytes& out) const override { put_batch(out, first_); }
  void load(WireReader& in) override { first_ = in.get_batch(); }

 private:
  Batch first_;
};

}  // namespace

ExprPtr whole_series(const Aggregate& aggregate, const std::string& text, SeriesScope& scope) {
  const auto make_total = [aggregate] { return std::make_unique<Total>(aggregate); };
  const ExprPtr total = scope.add({aggregate.type, aggregate.arguments, make_total, true}, text);
  return scope.add({aggregate.type, {total}, [] { return std::make_unique<First>(); }}, text);
}

}  // namespace quern::detail
