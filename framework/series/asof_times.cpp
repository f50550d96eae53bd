#include "series/asof_times.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "columns/storage.h"

namespace quern::detail {
namespace {

// How many `times` are before `time`, or also at it if `is_strict`. It is mostly `guess` or next.
std::size_t place_of(const std::vector<std::int64_t>& times, std::int64_t time, bool is_strict,
                     std::size_t guess) {
  const auto is_before = [=](std::int64_t other) {
    return other < time || (is_strict && other == time);
  };
  const std::size_t next = guess + (guess < times.size() && is_before(times[guess]) ? 1 : 0);
  if ((next == 0 || is_before(times[next - 1])) &&
      (next == times.size() || !is_before(times[next]))) {
    return next;
  }
  // Gallops from the guess.
  std::size_t low = next;
  std::size_t high = next;
  for (std::size_t step = 1; low > 0 && !is_before(times[low - 1]); step *= 2) {
    low -= std::min(step, low);
  }
  for (std::size_t step = 1; high < times.size() && is_before(times[high]); step *= 2) {
    high = std::min(high + step, times.size());
  }
  return static_cast<std::size_t>(
      std::partition_point(times.data() + low, times.data() + high, is_before) - times.data());
}

}  // namespace

void AsofTimes::add(const Batch& rows) {
  const std::size_t width = rows.columns().size() - 1;
  const RowList keys = keys_.insert(columns_of(rows, 0, width));
  const std::span<const std::int64_t> times = rows[width].ints();
  times_.resize(keys_.size());
  // A null counts as time 0, which at worst keeps a row that is of no use.
  for (std::size_t row = 0; row < keys.size(); ++row) {
    times_[keys[row]].push_back(times[row]);
  }
  count_ += keys.size();
}

void AsofTimes::save(Bytes& out) const {
  put_batch(out, keys_.keys());
  for (const std::vector<std::int64_t>& times : times_) {
    put_text(out,
             {reinterpret_cast<const char*>(times.data()), times.size() * sizeof(std::int64_t)});
  }
}

void AsofTimes::load(WireReader& in) {
  const RowList keys = keys_.insert(in.get_batch());
  times_.resize(keys_.size());
  for (const std::uint32_t key : keys) {
    const std::string_view bytes = in.get_text();
    std::vector<std::int64_t>& times = times_[key];
    const std::size_t old = times.size();
    times.resize(old + bytes.size() / sizeof(std::int64_t));
    bytes.copy(reinterpret_cast<char*>(times.data() + old), bytes.size());
  }
}

void AsofTimes::sort(std::size_t key) {
  thread_local const hwy::Sorter sort_times;
  sort_times(times_[key].data(), times_[key].size(), hwy::SortAscending());
}

RowList AsofTimes::useful_rows(const Batch& rows, const AsofRule& rule, Cursors& cursors) const {
  const std::size_t width = rows.columns().size() - 1;
  const RowList keys = keys_.find(columns_of(rows, 0, width));
  const Column& column = rows[width];
  const std::int64_t* times = column.ints().data();
  cursors.by_key.resize(times_.size());
  const std::uint64_t batch = ++cursors.batches;
  std::vector<std::uint8_t> is_useful(keys.size());
  for (std::uint32_t row = 0; row < keys.size(); ++row) {
    if (keys[row] == KeyTable::missing || column.is_null(row)) {
      continue;
    }
    Cursors::Cursor& cursor = cursors.by_key[keys[row]];
    const std::vector<std::int64_t>& left = times_[keys[row]];
    const std::size_t place = place_of(left, times[row], rule.is_strict, cursor.place);
    const bool has_rival = cursor.batch == batch && cursor.place == place;
    if (!has_rival || times[row] > times[cursor.best] ||
        (times[row] == times[cursor.best] && !rule.takes_first)) {
      is_useful[has_rival ? cursor.best : row] = 0;
      is_useful[row] = place < left.size() ? 1 : 0;
      cursor = {place, batch, row};
    }
  }
  RowList useful(keys.size());
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < keys.size(); ++row) {
    useful[count] = row;
    count += is_useful[row];
  }
  useful.resize(count);
  return useful;
}

}  // namespace quern::detail
