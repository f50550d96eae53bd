#include "shuffle/pieces.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// The first of `count` indices for which `is_before` is false.
template <class Predicate>
std::size_t partition_point(std::size_t count, Predicate is_before) {
  std::size_t first = 0;
  while (count > 0) {
    const std::size_t half = count / 2;
    const bool before = is_before(first + half);
    first += before ? half + 1 : 0;
    count = before ? count - half - 1 : half;
  }
  return first;
}

// Cuts sorted pieces so that they follow one another. That pays only if they interleave little, as
// those of an input that was nearly in order do; otherwise it soon gives up.
std::optional<std::vector<Piece>> line_up(std::vector<Piece> pieces, const SortKeys& keys) {
  constexpr std::size_t trial_cuts = 8;
  constexpr std::size_t rows_per_cut = 64;
  const auto starts_later = [&](const Piece& a, const Piece& b) {
    return compare_rows(a.batch, a.begin, b.batch, b.begin, keys) > 0;
  };
  std::ranges::make_heap(pieces, starts_later);
  std::vector<Piece> line;
  for (std::size_t rows = 0; pieces.size() > 1; rows += line.back().count) {
    std::ranges::pop_heap(pieces, starts_later);
    line.push_back(take_before(pieces.back(), pieces[0].batch, pieces[0].begin, keys));
    if (line.back().count == 0 || line.size() > trial_cuts + rows / rows_per_cut) {
      return std::nullopt;
    }
    if (pieces.back().count == 0) {
      pieces.pop_back();
    } else {
      std::ranges::push_heap(pieces, starts_later);
    }
  }
  line.push_back(pieces[0]);
  return line;
}

}  // namespace

std::size_t rows_in(const Pieces& pieces) {
  std::size_t rows = 0;
  for (const Piece& piece : pieces) {
    rows += piece.count;
  }
  return rows;
}

std::size_t bytes_in(std::span<const Piece> pieces) {
  std::size_t bytes = 0;
  for (const Piece& piece : pieces) {
    bytes += piece.count * (piece.batch.bytes() / piece.batch.rows() + 1);
  }
  return bytes;
}

std::span<const Piece> first_rows_of(std::span<const Piece> pieces, std::size_t least_rows) {
  std::size_t count = 0;
  for (std::size_t rows = 0; count < pieces.size() && rows < least_rows; ++count) {
    rows += pieces[count].count;
  }
  return pieces.first(count);
}

Piece take_before(Piece& piece, const Batch& key, std::size_t key_row,
                  std::span<const SortKey> keys) {
  const auto is_before = [&](std::size_t i) {
    return compare_rows(piece.batch, piece.begin + i, key, key_row, keys) < 0;
  };
  const std::size_t count =
      is_before(piece.count - 1) ? piece.count : partition_point(piece.count, is_before);
  Piece head{piece.batch, piece.begin, count};
  piece.begin += count;
  piece.count -= count;
  return head;
}

Batch sample_keys(const Pieces& pieces, const SortKeys& keys, std::size_t step) {
  BatchBuffer samples;
  std::size_t next = 0;
  for (const Piece& piece : pieces) {
    RowList sampled;
    for (; next < piece.count; next += step) {
      sampled.push_back(static_cast<std::uint32_t>(piece.begin + next));
    }
    next -= piece.count;
    if (!sampled.empty()) {
      samples.append(take(keys_only(piece.batch, keys), sampled));
    }
  }
  return samples.view();
}

std::size_t part_of(const Batch& batch, std::size_t row, const Batch& splitters,
                    const SortKeys& keys) {
  return partition_point(splitters.rows(), [&](std::size_t splitter) {
    return compare_rows(splitters, splitter, batch, row, keys) <= 0;
  });
}

void cut_at(Piece piece, const Batch& splitters, const SortKeys& keys,
            const std::function<void(std::size_t, Piece)>& on_part) {
  for (std::size_t part = 0; piece.count != 0; ++part) {
    if (part < splitters.rows() &&
        compare_rows(splitters, part, piece.batch, piece.begin, keys) <= 0) {
      part = part_of(piece.batch, piece.begin, splitters, keys);
    }
    on_part(part, part < splitters.rows() ? take_before(piece, splitters, part, keys)
                                          : std::exchange(piece, {}));
  }
}

// A slice fits the cache, where sorting its pieces together beats picking rows from a heap of them.
Batch merged(const Pieces& pieces, const SortKeys& keys) {
  const std::optional<Pieces> line = line_up(pieces, keys);
  return line ? concat(*line) : sorted(concat(pieces), keys);
}

void for_merged(const Pieces& pieces, const SortKeys& keys,
                const std::function<void(const Batch&)>& on_rows) {
  const std::optional<Pieces> line = pieces.empty() ? pieces : line_up(pieces, keys);
  if (!line) {
    on_rows(sorted(concat(pieces), keys));
    return;
  }
  for (std::span rest = *line; !rest.empty();) {
    const std::span<const Piece> some = first_rows_of(rest, batch_rows / 2);
    on_rows(concat(some));
    rest = rest.subspan(some.size());
  }
}

}  // namespace quern::detail
