#include "series/frame.h"

#include <algorithm>
#include <limits>

#include "aggregate/exact_number.h"
#include "columns/calendar.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern::detail {

Int128 cutoff(std::int64_t time, Type type, Period span) {
  const bool is_date = type == Type::Date;
  if (span.months == 0) {
    return Int128{time} + (is_date ? floor_div(-span.nanos, nanos_per_day) : -span.nanos);
  }
  const std::int64_t today = is_date ? time : floor_div(time, nanos_per_day);
  const CivilDate date = to_civil(today);
  const std::int64_t months = std::int64_t{date.year} * 12 + date.month - 1 - span.months;
  if (months < 12) {
    return Int128{std::numeric_limits<std::int64_t>::min()} - 1;
  }
  const auto year = static_cast<std::uint32_t>(months / 12);
  const auto month = static_cast<std::uint32_t>(months % 12 + 1);
  const std::int64_t day = to_days({year, month, std::min(date.day, days_in_month(year, month))});
  return time - Int128{today - day} * (is_date ? 1 : nanos_per_day);
}

void Frame::append_rows(const Batch& batch) {
  const std::size_t held = rows();
  if (held + batch.rows() > std::numeric_limits<std::uint32_t>::max()) {
    throw Error("a moving window holds more than the limit of 2^31 rows", "shorten the window");
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].append(batch[i], 0, batch.rows());
    if (columns_[i].may_have_nulls()) {
      gaps_.resize(rows());
      for (std::size_t row = held; row < rows(); ++row) {
        gaps_[row] |= Storage::nulls(columns_[i])[row];
      }
    }
  }
}

RowList Frame::append(const Stretch& stretch) {
  const std::size_t held = rows();
  append_rows(stretch.arguments);
  RowList firsts(stretch.arguments.rows());
  stretch.for_each_piece([&](std::size_t begin, std::size_t end, bool is_new) {
    if (is_new) {
      cursor_ = series_begin_ = held + begin;
    }
    if (extent_.rows == 0) {
      find_by_time(held + begin, std::span(firsts).subspan(begin, end - begin));
      return;
    }
    const std::size_t width = extent_.rows;
    const std::size_t earliest = series_begin_ + width;
    for (std::size_t i = begin; i < end; ++i) {
      firsts[i] = static_cast<std::uint32_t>(std::max(held + i + 1, earliest) - width);
    }
  });
  return firsts;
}

void Frame::find_by_time(std::size_t begin, std::span<std::uint32_t> firsts) {
  const Column& column = columns_.back();
  const auto times = column.ints();
  for (std::size_t row = begin; std::uint32_t & first : firsts) {
    if (column.is_null(row)) {
      cursor_ = series_begin_ = row;
    } else {
      const Int128 too_early = cutoff(times[row], column.type(), extent_.span);
      while (times[cursor_] <= too_early) {
        ++cursor_;
      }
      while (cursor_ > series_begin_ && times[cursor_ - 1] > too_early) {
        --cursor_;
      }
    }
    first = static_cast<std::uint32_t>(cursor_);
    ++row;
  }
}

// Of the rows from `begin`, which are of one series, the first that a later window may hold.
std::size_t Frame::first_needed(const Column& last_argument, std::size_t begin) const {
  const std::size_t end = last_argument.size();
  if (extent_.rows != 0) {
    return end - std::min(extent_.rows - 1, end - begin);
  }
  if (begin == end || last_argument.is_null(end - 1)) {
    return end;
  }
  const auto times = last_argument.ints().subspan(begin);
  Int128 too_early = cutoff(times.back(), last_argument.type(), extent_.span);
  if (extent_.span.months != 0 && last_argument.type() != Type::Date) {
    too_early -= nanos_per_day;  // as far as a window's start can step back
  }
  const auto first = std::ranges::partition_point(
      times, [too_early](std::int64_t time) { return time <= too_early; });
  return begin + static_cast<std::size_t>(first - times.begin());
}

std::optional<std::size_t> Frame::overlap(const Batch& arguments) const {
  const std::size_t first = first_needed(*arguments.columns().back(), 0);
  return first != 0 ? std::optional(arguments.rows() - first) : std::nullopt;
}

Batch Frame::needed_rows() const {
  const std::size_t first = first_needed(columns_.back(), series_begin_);
  Batch needed(rows() - first);
  for (const Column& column : columns_) {
    Column tail(column.type());
    tail.append(column, first, needed.rows());
    needed.add(std::move(tail));
  }
  return needed;
}

bool Frame::trim() {
  if (2 * first_needed(columns_.back(), series_begin_) < rows()) {
    return false;
  }
  const Batch needed = needed_rows();
  for (Column& column : columns_) {
    column = Column(column.type());
  }
  gaps_ = std::vector<std::uint8_t>();
  cursor_ = series_begin_ = 0;
  append_rows(needed);
  return true;
}

void Frame::save(Bytes& out) const { put_batch(out, needed_rows()); }
void Frame::load(WireReader& in) { append_rows(in.get_batch()); }

}  // namespace quern::detail
