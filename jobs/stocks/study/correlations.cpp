// Each symbol's returns become one row. The rows form blocks, and each pair of blocks is a group
// that one thread turns into a tile of the matrix. So no rank need hold all symbols.

#include "quern/stocks/correlations.h"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "quern/pairs.h"
#include "stocks/study/market_days.h"

namespace quern::stocks {
namespace {

constexpr std::size_t block_symbols = 512;

// From `day` and `r` to the first day that has a return, and the floats from there on as bytes.
void pack_returns(Group& group, BatchBuilder& out) {
  Readings own;
  for (const Batch& rows : group) {
    const std::span days = rows["day"].ints();
    const Column& returns = rows["r"];
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (!returns.is_null(row)) {
        const auto day = static_cast<std::size_t>(days[row]);
        own.first = own.values.empty() ? day : own.first;
        own.values.resize(day - own.first, std::numeric_limits<double>::quiet_NaN());
        own.values.push_back(returns.floats()[row]);
      }
    }
  }
  out.add({own.first, std::string_view(reinterpret_cast<const char*>(own.values.data()),
                                       own.values.size() * sizeof(double))});
}

struct Block {
  Column symbols{Type::Text};
  std::vector<Readings> returns;
};

std::array<Block, 2> unpack_blocks(Group& tile) {
  std::array<Block, 2> blocks;
  for (const Batch& rows : tile) {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      Block& block = blocks[rows["block"].ints()[row] == rows["low"].ints()[row] ? 0 : 1];
      const std::string_view bytes = rows["returns"].text(row);
      block.symbols.append(rows["symbol"], row, 1);
      Readings& own =
          block.returns.emplace_back(Readings{static_cast<std::size_t>(rows["first"].ints()[row]),
                                              std::vector<double>(bytes.size() / sizeof(double))});
      bytes.copy(reinterpret_cast<char*>(own.values.data()), bytes.size());
    }
  }
  return blocks;
}

void correlate_tile(Group& tile, BatchBuilder& out) {
  const std::array<Block, 2> blocks = unpack_blocks(tile);
  const bool is_diagonal = blocks[1].returns.empty();
  const Block& ours = blocks[0];
  const Block& theirs = blocks[is_diagonal ? 0 : 1];
  const std::vector<PairCorrelation> pairs = correlate(ours.returns, theirs.returns);
  for (std::size_t i = 0; i < ours.returns.size(); ++i) {
    for (std::size_t j = is_diagonal ? i + 1 : 0; j < theirs.returns.size(); ++j) {
      const auto [count, value] = pairs[i * theirs.returns.size() + j];
      out.add({{ours.symbols, i}, {theirs.symbols, j}, count, value});
    }
  }
}

}  // namespace

Dataset correlations(const Prices& prices, const CorrelationOptions& options) {
  const Dataset packed =
      detail::along_market_days(prices, detail::daily_closes(prices),
                                std::string(detail::daily_return) + " as r")
          .select("symbol, day, r")
          .over("symbol")
          .reduce({{"first", Type::Int64}, {"returns", Type::Text}}, pack_returns);
  const Dataset blocks =
      packed.over("", "symbol")
          .select(fmt::format("*, (row_number() - 1) // {} as block", block_symbols))
          .keep();
  return blocks.join(blocks.group_by("block as partner").aggregate("*"), "", {JoinKind::Cross})
      .select("*, least(block, partner) as low, greatest(block, partner) as high")
      .over("low, high")
      .reduce({{"symbol", Type::Text},
               {"other", Type::Text},
               {"n", Type::Int64},
               {"corr", Type::Float64}},
              correlate_tile)
      .select(fmt::format("symbol, other, n, case when n >= {} then corr end as corr",
                          options.min_overlap))
      .order_by("symbol");
}

}  // namespace quern::stocks
