// Counts of distinct values, modes and quantiles of frames. The values of the current frame are
// kept in order, and change only by the rows that come and go.

#include <cmath>
#include <map>
#include <set>

#include "aggregate/ranking.h"
#include "series/tape/frames.h"

namespace quern::detail {
namespace {

class FrameValues {
 public:
  FrameValues(const Tape& tape, const Aggregate& aggregate)
      : rule_(aggregate.by_values),
        type_(aggregate.arguments[0]->type),
        leaving_(tape, aggregate.arguments),
        coming_(tape, aggregate.arguments) {}
  FrameValues(const FrameValues&) = delete;
  FrameValues& operator=(const FrameValues&) = delete;

  Column run(const Frames& rows) {
    Column out(rule_->rest.type);
    for (const Frames::Span frame : rows.frames) {
      move_to(frame);
      if (rule_->kind == ByValues::Kind::Count) {
        out.append_int(std::ssize(counts_));
      } else if (counts_.empty()) {
        out.append_null();
      } else if (rule_->kind == ByValues::Kind::Mode) {
        append(out, by_count_.begin()->second);
      } else {
        out.append_float(quantile());
      }
    }
    nan_to_null(out);
    return out;
  }

 private:
  /// It sorts as the value does, which is the one or the other.
  using Key = std::pair<std::int64_t, std::string>;

  static double float_of(const Key& key) {
    return std::bit_cast<double>(flip_negative_float(key.first));
  }

  void append(Column& out, const Key& key) const {
    if (type_ == Type::Text) {
      out.append_text(key.second);
    } else if (type_ == Type::Float64) {
      out.append_float(float_of(key));
    } else {
      out.append_int(key.first);
    }
  }

  void move_to(Frames::Span frame) {
    if (frame.begin >= held_.end || frame.end <= held_.begin) {
      counts_.clear();
      by_count_.clear();
      cursor_ = counts_.end();
      below_ = total_ = 0;
      held_ = {frame.begin, frame.begin};
    }
    while (held_.end < frame.end) {
      change(coming_, held_.end++, 1);
    }
    while (held_.begin > frame.begin) {
      change(leaving_, --held_.begin, 1);
    }
    while (held_.begin < frame.begin) {
      change(leaving_, held_.begin++, -1);
    }
    while (held_.end > frame.end) {
      change(coming_, --held_.end, -1);
    }
  }

  void change(TapeCursor& rows, std::uint64_t row, std::int64_t times) {
    const std::size_t at = rows.find(row);
    const Column& values = rows.values()[0];
    if (values.is_null(at)) {
      return;
    }
    const Key key = type_ == Type::Text
                        ? Key(0, values.text(at))
                        : Key(Ranking(type_, true, false).rank_of(Storage::words(values)[at]), "");
    const auto entry = counts_.try_emplace(key).first;
    if (rule_->kind == ByValues::Kind::Mode) {
      by_count_.erase({-entry->second, key});
      if (entry->second + times != 0) {
        by_count_.emplace(-entry->second - times, key);
      }
    }
    entry->second += times;
    total_ += times;
    below_ += cursor_ == counts_.end() || key < cursor_->first ? times : 0;
    if (entry->second == 0) {
      cursor_ = cursor_ == entry ? std::next(entry) : cursor_;
      counts_.erase(entry);
    }
  }

  double quantile() {
    const double position = static_cast<double>(total_ - 1) * rule_->quantile;
    const auto index = static_cast<std::int64_t>(position);
    while (below_ > index) {
      below_ -= (--cursor_)->second;
    }
    while (below_ + cursor_->second <= index) {
      below_ += (cursor_++)->second;
    }
    const double share = position - std::trunc(position);
    const auto above =
        share == 0 || index + 1 < below_ + cursor_->second ? cursor_ : std::next(cursor_);
    return interpolate(float_of(cursor_->first), float_of(above->first), share);
  }

  std::shared_ptr<const ByValues> rule_;
  Type type_;
  TapeCursor leaving_;
  TapeCursor coming_;
  Frames::Span held_{0, 0};
  std::map<Key, std::int64_t> counts_;
  std::set<std::pair<std::int64_t, Key>> by_count_;  // the most frequent first
  std::map<Key, std::int64_t>::iterator cursor_ = counts_.end();
  std::int64_t below_ = 0;  // values before the cursor
  std::int64_t total_ = 0;
};

}  // namespace

OverFrames rank_frames(const Tape& tape, const Aggregate& aggregate) {
  return [values = std::make_shared<FrameValues>(tape, aggregate)](const Frames& rows, Faults&) {
    return values->run(rows);
  };
}

}  // namespace quern::detail
