#include "formats/csv/index.h"
#include "formats/csv/machine.h"

namespace quern::detail {

namespace {

bool has_outer_spaces(std::string_view block, const Dialect& dialect) {
  const auto is_edge = [&](char c) {
    return c == dialect.delimiter || c == '\n' || c == '\r' || c == dialect.quote;
  };
  for (std::size_t i = block.find(' '); i != std::string_view::npos; i = block.find(' ', i + 1)) {
    if (i == 0 || is_edge(block[i - 1]) || (i + 1 < block.size() && is_edge(block[i + 1]))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::uint32_t* Index::reset(std::size_t bytes) {
  storage.resize(0);
  storage.resize((bytes + 1 + index_padding) * sizeof(std::uint32_t));
  spoiled.clear();
  storage.as<std::uint32_t>()[0] = ~std::uint32_t{0};
  return storage.as<std::uint32_t>() + 1;
}

void scalar::build_index(std::string_view block, const Dialect& dialect, Index& index) {
  const Machine machine(dialect);
  std::uint32_t* out = index.reset(block.size());
  std::size_t fields = 0;
  std::size_t rows = 0;
  State state = State::RowStart;
  for (std::uint32_t i = 0; i < block.size(); ++i) {
    const State before = state;
    state = machine.next(state, &block[i]);
    out[fields] = i;
    fields += machine.ends_field(state, block[i]) ? 1U : 0U;
    rows += state == State::RowStart ? 1U : 0U;
    if (state == State::Spoiled && before != state) {
      index.spoiled.push_back(i);
    }
  }
  const auto holds = [block](std::optional<char> byte) {
    return byte && block.find(*byte) != std::string_view::npos;
  };
  index.fields = fields;
  index.rows = rows;
  index.ends_in_quotes = state == State::Quoted || state == State::EscapedInside;
  index.has_returns = holds('\r');
  index.has_spaces = has_outer_spaces(block, dialect);
  index.has_quotes = holds(dialect.quote);
  index.needs_decoding = index.has_quotes || holds(dialect.escape);
}

}  // namespace quern::detail
