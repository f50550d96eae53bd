#include "shuffle/pieces.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "columns/search.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

// Cuts sorted pieces so that they follow one another. That pays only if they interleave in
// stretches, as those of an input that was nearly in order do; otherwise it soon gives up.
std::optional<std::vector<RowRange>> line_up(const Pieces& pieces, const SortKeys& keys) {
  constexpr std::size_t trial_cuts = 16;
  constexpr std::size_t rows_per_cut = 8;
  constexpr std::size_t rows_per_piece = 32;
  if (pieces.size() > trial_cuts + rows_in(pieces) / rows_per_piece) {
    return std::nullopt;
  }
  const auto is_after = [&keys](const RowRange& rows, std::size_t row, const RowRange& other) {
    return compare_rows(*rows.batch, rows.begin + row, *other.batch, other.begin, keys) > 0;
  };
  std::vector<RowRange> rest(pieces.size());  // by their first rows, the least last
  std::ranges::transform(pieces, rest.begin(), &Piece::range);
  std::ranges::sort(rest, [&](const RowRange& a, const RowRange& b) { return is_after(a, 0, b); });
  std::vector<RowRange> line;
  for (std::size_t rows = 0, count = 1; rest.size() > 1; rows += count) {
    if (line.size() > trial_cuts + rows / rows_per_cut) {
      return std::nullopt;
    }
    RowRange least = rest.back();
    rest.pop_back();
    // Stretches tend to be alike.
    count = search_near(std::size_t{1}, count - 1, least.count,
                        [&](std::size_t row) { return is_after(least, row, rest.back()); });
    line.push_back({least.batch, least.begin, count});
    least = {least.batch, least.begin + count, least.count - count};
    if (least.count != 0) {
      const std::size_t earlier = is_after(least, 0, rest.front())
                                      ? rest.size()
                                      : gallop(std::size_t{1}, rest.size(), [&](std::size_t i) {
                                          return !is_after(least, 0, rest[rest.size() - 1 - i]);
                                        });
      rest.insert(rest.end() - static_cast<std::ptrdiff_t>(earlier), least);
    }
  }
  line.insert(line.end(), rest.begin(), rest.end());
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

Piece take_before(Piece& piece, const Batch& key, std::size_t key_row,
                  std::span<const SortKey> keys) {
  const auto is_past = [&](std::size_t i) {
    return compare_rows(piece.batch, piece.begin + i, key, key_row, keys) >= 0;
  };
  const std::size_t count = search_near(std::size_t{0}, piece.count, piece.count, is_past);
  Piece head{piece.batch, piece.begin, count};
  piece.begin += count;
  piece.count -= count;
  return head;
}

std::size_t part_of(const Batch& batch, std::size_t row, const Batch& splitters,
                    const SortKeys& keys) {
  return bisect(std::size_t{0}, splitters.rows(), [&](std::size_t splitter) {
    return compare_rows(splitters, splitter, batch, row, keys) > 0;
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
  const auto line = line_up(pieces, keys);
  return line ? concat(*line) : sorted(concat(pieces), keys);
}

void for_merged(const Pieces& pieces, const SortKeys& keys,
                const std::function<void(const Batch&)>& on_rows) {
  const auto line = line_up(pieces, keys);
  if (!line) {
    on_rows(sorted(concat(pieces), keys));
    return;
  }
  for (std::span rest = *line; !rest.empty();) {
    const std::span<const RowRange> some = first_rows_of(rest, batch_rows / 2);
    on_rows(concat(some));
    rest = rest.subspan(some.size());
  }
}

}  // namespace quern::detail
