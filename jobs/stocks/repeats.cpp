// What Prices does about rows of one symbol and time.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "quern/stocks/prices.h"
#include "stocks/guards.h"
#include "stocks/names.h"
#include "stocks/roles.h"

namespace quern::stocks {

bool Prices::holds_trades(Role close) const {
  const Schema schema = read_.input.schema();
  if (time_type() == Type::Date || !has(close) || detail::column_named_for(Role::Open, schema)) {
    return false;
  }
  const auto column = detail::choose(close, read_.input, read_.roles).column;
  const auto price = detail::column_named_for(Role::Price, schema);
  return column ? price && price->name == column : !detail::column_named_for(Role::Close, schema);
}

bool Prices::holds_trades() const { return holds_trades(close_role()); }

std::function<Error(const Batch&)> Prices::on_repeat() const {
  const bool is_by_file = read_.has_repeated_stems && !has(Role::Symbol);
  const std::string symbol = expression(Role::Symbol);
  const std::string time = expression(Role::Time);
  const Dataset rows = filtered({{Role::Symbol, symbol}, {Role::Time, time}})
                           .select(fmt::format("{} as symbol, {} as time", symbol, time));
  return
      [rows, is_by_file](const Batch& row) { return detail::repeat_error(rows, row, is_by_file); };
}

Dataset Prices::once(const Dataset& rows) const {
  if (options_.duplicates != Duplicates::First && options_.duplicates != Duplicates::Last) {
    return rows;
  }
  const std::string_view pick = options_.duplicates == Duplicates::First ? "first" : "last";
  std::vector<std::string> columns;
  for (const Field& field : rows.schema()) {
    if (field.name != "symbol" && field.name != "time") {
      columns.push_back(detail::of_one_row(pick, quote_name(field.name)));
    }
  }
  return rows.group_by("symbol, time").aggregate(fmt::to_string(fmt::join(columns, ", ")));
}

Dataset Prices::aggregate(const Dataset& rows, std::string_view period,
                          std::string_view columns) const {
  const Grouped groups = once(rows).group_by(fmt::format("symbol, {}", period));
  const Schema schema = rows.schema();
  const auto roles = {Role::Close, Role::AdjClose, Role::Price};
  const auto* const close = std::ranges::find_if(
      roles, [&](Role role) { return find_field(schema, role_name(role)).has_value(); });
  if (options_.duplicates != Duplicates::Refuse ||
      (close != roles.end() && (*close == Role::Price || holds_trades(*close)))) {
    return groups.aggregate(columns);
  }
  return groups.aggregate(fmt::format("{}, repeated(time) as \"repeated time\"", columns))
      .expect(R"("repeated time" is null)", R"(symbol, cast("repeated time" as text))", on_repeat())
      .select("* exclude (\"repeated time\")");
}

Dataset Prices::follow(const Dataset& rows, std::string_view keys, std::string_view time,
                       std::string_view columns, std::string_view shown) const {
  const Series series = rows.over(keys, time);
  const std::string selection = columns.empty() ? "*" : fmt::format("*, {}", columns);
  if (options_.duplicates != Duplicates::Refuse || holds_trades()) {
    return series.select(selection);
  }
  // The check shares the series' one sort.
  return series.select(fmt::format("{0}, {1} <> lag({1}) as \"is new\"", selection, time))
      .expect("\"is new\"", fmt::format("symbol, cast({} as text)", shown.empty() ? time : shown),
              on_repeat())
      .select("* exclude (\"is new\")");
}

}  // namespace quern::stocks
