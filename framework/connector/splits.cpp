#include "connector/splits.h"

#include <algorithm>
#include <cmath>

#include "columns/building.h"
#include "quern/error.h"

namespace quern {

void emit_rows(const Schema& schema, Scan& scan,
               const std::function<void(BatchBuilder&)>& add_rows) {
  BatchBuilder out =
      detail::Building::start(schema, [&scan](const Batch& rows) { scan.emit(rows); });
  add_rows(out);
  detail::Building::flush(out);
}

detail::SourceTraits Source::traits() const {
  return {.rows = detail::guess_rows(size() * bytes_per_position(), schema().size()),
          .is_users = true};
}

std::unique_ptr<detail::Splits> Source::cut(const detail::ScanRequest& request) {
  return std::make_unique<detail::RangeSplits>(*this, request);
}

namespace detail {

std::string Place::text() const { return printable(file) + ":" + std::to_string(line); }

std::uint64_t guess_rows(std::uint64_t bytes, std::size_t columns) {
  return bytes / (8 * std::max<std::size_t>(columns, 1));
}

// A gigabyte has 128 splits, and a terabyte 16,384.
std::uint64_t long_split_bytes(std::uint64_t input_bytes) {
  const auto bytes = static_cast<std::uint64_t>(256 * std::sqrt(static_cast<double>(input_bytes)));
  return std::clamp<std::uint64_t>(bytes, 256 << 10, 64 << 20);
}

RangeSplits::RangeSplits(const Source& source, const ScanRequest& request)
    : source_(source), positions_(source.size()) {
  constexpr std::uint64_t most_splits = std::uint64_t{1} << 30;
  Host& host = request.host;
  if (!request.is_alone && host.min(positions_) != positions_) {
    throw Error("the ranks disagree about the size of " + source.describe());
  }
  const std::uint64_t threads = host.most_threads();
  const std::uint64_t unit = std::max<std::uint64_t>(source.bytes_per_position(), 1);
  Shape& cut = own_shape();
  cut.per_thread =
      request.are_rounds_held ? std::max<std::uint64_t>(host.round_bytes() / threads >> 20, 8) : 32;
  std::uint64_t bytes = host.settings().split_size;
  if (request.wants_long_splits) {
    cut.per_thread = 8;
    bytes = bytes != 0 ? bytes : long_split_bytes(positions_ * unit);
  } else if (bytes == 0) {
    const std::uint64_t largest =
        request.are_rounds_held ? host.round_bytes() / (threads * cut.per_thread) : 4 << 20;
    bytes = std::max<std::uint64_t>(
        std::min(positions_ / (host.ranks() * threads * 8) * unit, largest), 64 << 10);
  }
  cut.size = request.split_size != 0 ? request.split_size
                                     : std::max(bytes / unit, positions_ / most_splits + 1);
  cut.count = positions_ / cut.size + (positions_ % cut.size != 0 ? 1 : 0);
}

Split RangeSplits::range_of(std::uint64_t split) const {
  const std::uint64_t begin = split * shape().size;
  return {begin, begin + std::min(shape().size, positions_ - begin)};
}

std::uint64_t RangeSplits::read(std::uint64_t split, LazyScan& scan) const {
  const Split range = range_of(split);
  read_range(range, scan);
  return bytes_in(range);
}

void CuttingSource::read(Split /*split*/, Scan& /*scan*/) const {
  throw Error(describe() + " is read in splits of its own");
}

}  // namespace detail
}  // namespace quern
