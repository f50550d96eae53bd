#include "series/tape/frames.h"

#include <algorithm>

#include "aggregate/exact_number.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

/// Finds one edge of each row's frame. By value, it starts from where it found the last.
class EdgeFinder {
 public:
  EdgeFinder(const Tape& tape, const FrameRule& rule, bool is_end)
      : edge_(is_end ? rule.end : rule.start),
        is_end_(is_end),
        keys_(rule.keys),
        probed_(tape, compared(tape, rule.keys, edge_.key)),
        targets_(tape, compared(tape, rule.keys, edge_.target)) {
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      keys_[i].column = i;
    }
  }

  std::uint64_t find(std::uint64_t row, Frames::Span series) {
    if (edge_.kind == FrameEdge::Kind::Unbounded) {
      return is_end_ ? series.end : series.begin;
    }
    if (edge_.kind == FrameEdge::Kind::Rows) {
      return static_cast<std::uint64_t>(std::clamp<Int128>(
          Int128{row} + edge_.rows + (is_end_ ? 1 : 0), series.begin, series.end));
    }
    const std::size_t target = targets_.find(row);
    const auto lies_before = [&](std::uint64_t other) {
      const std::size_t at = probed_.find(other);
      const int order = compare_rows(probed_.values(), at, targets_.values(), target, keys_);
      return order < 0 || (order == 0 && is_end_ != edge_.is_open);
    };
    const std::uint64_t last = at_ = std::max(at_, series.begin);
    while (at_ < series.end && lies_before(at_)) {
      ++at_;
    }
    // A month before noon of 31 March is earlier than a month before the evening of the 30th.
    while (edge_.target && at_ <= last && at_ > series.begin && !lies_before(at_ - 1)) {
      --at_;
    }
    return at_;
  }

 private:
  static std::vector<ExprPtr> compared(const Tape& tape, const SortKeys& keys, const ExprPtr& own) {
    const Batch first = tape.read(0, 1);
    std::vector<ExprPtr> columns;
    for (const SortKey& key : keys) {
      const ExprPtr column = column_expr({{"", first[key.column].type()}}, 0);
      columns.push_back(moved(column, [&](std::size_t) { return key.column; }));
    }
    return own ? std::vector{substitute(own, columns)} : columns;
  }

  FrameEdge edge_;
  bool is_end_;
  SortKeys keys_;
  TapeCursor probed_;
  TapeCursor targets_;
  std::uint64_t at_ = 0;
};

class FramedState final : public TapeState {
 public:
  FramedState(const Tape& tape, const FrameRule& rule, Type type, OverFrames compute)
      : starts_(tape.starts()),
        begins_(tape, rule, false),
        ends_(tape, rule, true),
        type_(type),
        compute_(std::move(compute)) {}

  Column run(std::uint64_t begin, std::uint64_t end, Faults& faults) override {
    Column out(type_);
    for (std::uint64_t first = begin; first < end; first += batch_rows) {
      find_frames(first, std::min(end, first + batch_rows));
      Faults own;
      const Column results = compute_(frames_, own);
      out.append(results, 0, results.size());
      for (Fault& fault : own) {
        fault.row += static_cast<std::uint32_t>(first - begin);
        faults.push_back(std::move(fault));
      }
    }
    return out;
  }

 private:
  void find_frames(std::uint64_t first, std::uint64_t end) {
    frames_.first_row = first;
    frames_.frames.clear();
    frames_.series.clear();
    for (std::uint64_t row = first; row < end; ++row) {
      starts_ = starts_.subspan(row == starts_[1] ? 1 : 0);
      const Frames::Span series{starts_[0], starts_[1]};
      const std::uint64_t begin = begins_.find(row, series);
      frames_.frames.push_back({begin, std::max(begin, ends_.find(row, series))});
      frames_.series.push_back(series);
    }
  }

  std::span<const std::uint64_t> starts_;  // from the current series on
  EdgeFinder begins_;
  EdgeFinder ends_;
  Type type_;
  OverFrames compute_;
  Frames frames_;
};

}  // namespace

void TapeCursor::load(std::uint64_t row) {
  constexpr std::uint64_t behind = 64;
  first_ = row - std::min(row, behind);
  Faults faults;
  values_ = evaluate(exprs_, tape_.read(first_, std::min(row + batch_rows, tape_.rows())), faults);
  if (!faults.empty()) {
    throw Error(earliest(faults).cause);
  }
}

std::unique_ptr<TapeState> over_frames(const Tape& tape, const FrameRule& rule, Type type,
                                       OverFrames compute) {
  return std::make_unique<FramedState>(tape, rule, type, std::move(compute));
}

OverFrames pick_from_frames(const Tape& tape, std::uint64_t n, bool has_default) {
  const Type type = tape.read(0, 1)[0].type();
  TapeCursor cursor(tape, {column_expr({{"", type}}, 0)});
  return [=, &tape](const Frames& rows, Faults&) mutable {
    const std::size_t count = rows.frames.size();
    const Batch own = has_default ? tape.read(rows.first_row, rows.first_row + count) : Batch();
    Column out(type, count);
    for (std::size_t i = 0; i < count; ++i) {
      const Frames::Span frame = rows.frames[i];
      if (frame.size() >= std::max<std::uint64_t>(n, 1)) {
        const std::size_t at = cursor.find(n == 0 ? frame.end - 1 : frame.begin + n - 1);
        Storage::copy_row(out, i, cursor.values()[0], at);
      } else if (has_default) {
        Storage::copy_row(out, i, own[1], i);
      } else {
        out.set_null(i);
      }
    }
    return out;
  };
}

}  // namespace quern::detail
