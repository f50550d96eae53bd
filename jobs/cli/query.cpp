#include "quern/query.h"

#include <memory>

#include "catalog/input_options.h"
#include "cli/job.h"
#include "quern/error.h"
#include "quern/options.h"
#include "quern/read.h"

namespace quern::cli {
namespace {

struct Query : Clauses {
  std::vector<std::string> inputs;
  ReadOptions reading;
  std::vector<std::string> join;
  ReadOptions right_reading;
  std::string on;
  std::optional<JoinKind> how;
};

OptionGroup step_options(Query& query) {
  return {"Steps, in the order that they run",
          {
              {.name = "join",
               .value_name = "INPUT",
               .help = "Files of the right side of a join, which should be the smaller side",
               .set = append(query.join),
               .repeats = true},
              {"on", "COLUMNS", R"(The join's keys, such as "symbol, date" or "symbol = ticker")",
               catalog::store_clause(query.on, Clause::Columns)},
              {"how", "KIND", "inner, left, right, full, semi, anti or cross. Default: inner",
               [&](const std::string& text) { query.how = catalog::parse_join_kind(text); }},
              {"where", "EXPR", "Keep only the rows for which this is true",
               catalog::store_clause(query.where, Clause::Expression)},
              {"group_by", "KEYS", "Give a row for each key, sorted: the keys, then the selection",
               catalog::store_clause(query.group_by, Clause::Columns)},
              {"over", "KEYS", "Keep every row, in a series for each key",
               catalog::store_clause(query.over, Clause::Columns)},
              {"along", "KEYS",
               "The order within a series, and for first and last, such as date or input_order()",
               catalog::store_clause(query.along, Clause::Order)},
              {"select", "COLUMNS",
               "What to compute, such as \"date, high - low as range\". Default: *",
               catalog::store_clause(query.select, Clause::Columns)},
              {"having", "EXPR", "Keep only the selected rows for which this is true",
               catalog::store_clause(query.having, Clause::Expression)},
              {"order_by", "KEYS", "Sort, as by \"symbol, volume desc\"",
               catalog::store_clause(query.order_by, Clause::Order)},
              {"limit", "N", "Keep only the first N rows",
               [&](const std::string& text) { query.limit = parse_count(text, 0); }},
          }};
}

// `right_option` is one of the --right-* options that were given, if any.
void check_combination(const Query& query, const std::string& right_option) {
  const std::string of_join = !query.on.empty() ? "--on" : query.how ? "--how" : right_option;
  if (query.join.empty() && !of_join.empty()) {
    throw Error::usage(of_join + " needs --join", "name the right side with --join INPUT");
  }
  if (query.how == JoinKind::Cross && !query.on.empty()) {
    throw Error::usage("--how cross and --on exclude each other",
                       "a cross join pairs all rows; filter them with --where");
  }
  if (!query.join.empty() && query.on.empty() && query.how != JoinKind::Cross) {
    throw Error::usage("--join needs --on", "name the columns to match, as in --on symbol");
  }
  if (!query.over.empty() && !query.group_by.empty()) {
    throw Error::usage("--over and --group-by exclude each other",
                       "--group-by gives a row for each key, and --over keeps every row");
  }
}

template <class Make>
auto for_option(const char* name, const Make& make) {
  try {
    return make();
  } catch (const Error& error) {
    throw error.at(Setting{name});
  }
}

catalog::Planned plan_query(Context& context, const Query& given) {
  for_option("join", [&] { check_input(given.right_reading); });
  Dataset rows = read(context, given.inputs, given.reading);
  if (!given.join.empty()) {
    const Dataset right =
        for_option("join", [&] { return read(context, given.join, given.right_reading); });
    rows = for_option(
        "on", [&] { return rows.join(right, given.on, {given.how.value_or(JoinKind::Inner)}); });
  }
  return {query(rows, given)};
}

}  // namespace

Command query_command() {
  struct State {
    Query query;
    std::string right_option;
    Job job;
  };
  const auto state = std::make_shared<State>();
  Command command;
  command.name = "query";
  command.summary = "Join, filter, group and sort, with SQL's expressions";
  command.details =
      std::string(input_help) +
      "In an expression, text goes in 'single quotes' and an odd name in \"double quotes\". "
      "Aggregates such as sum(x) give one row, or one for each key of --group-by. Series functions "
      "such as lag(x) and moving_mean(x, 20) need --along. The manual lists all "
      "functions, in functions.md and aggregates.md.";
  command.examples = {
      "quern query prices.csv --where \"symbol = 'KO' and volume > 0\"",
      "quern query prices/ --group-by 'symbol, year(date)' --select 'mean(close)'",
      "quern query prices/ --over symbol --along date --select '*, diff(close)'",
      "quern query prices/ --join sectors.csv --on symbol --how left -o joined.csv",
      "quern query prices/ --select 'symbol, date' --order-by 'volume desc' --limit 5",
  };
  state->query.right_reading.input_name = "right";
  command.add_input = append(state->query.inputs);
  command.groups = {
      step_options(state->query),
      catalog::reading_options(state->query.reading),
      catalog::right_twins(catalog::reading_options(state->query.right_reading), "join",
                           state->right_option),
  };
  state->job.add_options_to(command);
  command.run = [state](Context& context) {
    check_combination(state->query, state->right_option);
    if (is_database_url(state->job.output())) {
      state->query.reading.exact_columns = state->query.right_reading.exact_columns = {"*"};
    }
    state->job.run(context, [&] { return plan_query(context, state->query); });
  };
  return command;
}

}  // namespace quern::cli
