#include "plan/print.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "plan/needs.h"

namespace quern::detail {
namespace {

void add_to_list(std::string& list, std::string_view entry, std::string_view separator = ", ") {
  list += (list.empty() ? "" : std::string(separator)) + printable(entry);
}

std::string list_exprs(const std::vector<ExprPtr>& exprs, std::string_view separator = ", ") {
  std::string list;
  for (const ExprPtr& expr : exprs) {
    add_to_list(list, expr->text, separator);
  }
  return list;
}

std::string list_columns(const Schema& schema, const std::vector<std::size_t>& columns) {
  std::string list;
  for (const std::size_t column : columns) {
    add_to_list(list, schema[column].name);
  }
  return list;
}

std::string list_keys(const Schema& schema, const SortKeys& keys) {
  std::string list;
  for (const SortKey& key : keys) {
    add_to_list(list, schema[key.column].name + (key.descending ? " desc" : "") +
                          (key.nulls_first ? " nulls first" : ""));
  }
  return list;
}

std::string name_series(const Schema& schema, const SeriesOrder& order) {
  return "series" + (order.keys.empty() ? "" : " of " + list_keys(schema, order.keys)) +
         (order.along.empty() ? "" : " along " + list_keys(schema, order.along));
}

// For lines that belong to the one before.
std::string indented(std::string_view lines) {
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    text += std::string(i == 0 || lines[i - 1] == '\n' ? 2 : 0, ' ') + lines[i];
  }
  return text;
}

/// Gives the lines of one step, which follow those of its first input.
struct StepPrinter {
  const Plan& plan;
  Host* host;  ///< null unless sources are asked
  bool shows_needs = false;

  std::string all() const {
    return (plan.inputs().empty() ? "" : of_input(0)) + std::visit(*this, plan.step()) +
           (shows_needs ? needs() : "");
  }

  std::string of_input(std::size_t input) const {
    return StepPrinter{plan.inputs()[input], host, shows_needs}.all();
  }

  std::string needs() const {
    const Needs& needs = plan.needs();
    std::string names;
    for (std::size_t i = 0; i < needs.columns.size(); ++i) {
      if (needs.columns[i] && !plan.schema()[i].name.empty()) {
        add_to_list(names, plan.schema()[i].name);
      }
    }
    return fmt::format("-> {}{}{}\n", names.empty() ? "no column" : names,
                       needs.limit == no_limit ? "" : fmt::format("; {} rows", needs.limit),
                       needs.order ? "" : "; any order");
  }

  std::string operator()(const Read& read) const {
    return "read " + read.source->describe() + "\n" +
           (host != nullptr ? indented(read.source->explain(request_of(plan, *host))) : "") +
           (read.conditions.empty() ? ""
                                    : "keep, as they are read, rows where " +
                                          list_exprs(read.conditions, " and ") + "\n");
  }

  std::string operator()(const Filter& filter) const {
    return "keep rows where " + list_exprs(filter.conditions, " and ") + "\n";
  }

  std::string operator()(const Project& project) const {
    std::string computed;
    for (std::size_t i = 0; i < project.values.size(); ++i) {
      const std::string& name = plan.schema()[i].name;
      if (const ExprPtr& value = project.values[i]; value && value->kind != Expr::Kind::Column) {
        add_to_list(computed, value->text + (value->text == name ? "" : " as " + name));
      }
    }
    return computed.empty() ? "" : "compute " + computed + "\n";
  }

  std::string operator()(const Aggregation& groups) const {
    const std::vector<ExprPtr>& keys = groups.grouping.keys;
    std::string results;
    for (const Field& field : std::span(plan.schema()).subspan(keys.size())) {
      add_to_list(results, field.name);
    }
    return fmt::format("combine {} on each thread{}\n{}\n",
                       keys.empty() ? "all rows" : "by " + list_exprs(keys),
                       results.empty() ? "" : ": " + results,
                       groups.is_local ? "no shuffle: each split holds whole groups"
                                       : "shuffle: merge the partial results");
  }

  std::string operator()(const Window& window) const {
    std::string names;
    for (const SeriesColumn& column : window.columns) {
      add_to_list(names, plan.schema()[column.index].name);
    }
    return fmt::format(
        "{}shuffle: {} each {}{}{}\n", window.is_local ? "no " : "",
        window.is_backward ? "reverse" : "sort", name_series(plan.schema(), window.order),
        window.most_rows == no_limit ? ""
                                     : fmt::format(", for its first {} rows", window.most_rows),
        names.empty() ? "" : ", and compute " + names);
  }

  std::string operator()(const Join& join) const {
    constexpr std::array kinds = {"", "left ", "right ", "full ", "semi ", "anti ", "mark "};
    std::string on = list_columns(plan.input().schema(), join.left_keys);
    if (!join.conditions.empty()) {
      add_to_list(on, "", " and ");
      on += list_exprs(join.conditions, " and ");
    }
    return fmt::format(
        "{}join{}, {}\n{}",
        on.empty() && join.kind == Join::Kind::Inner ? "cross "
                                                     : kinds[static_cast<std::size_t>(join.kind)],
        on.empty() ? "" : " on " + on,
        join.looks_up ? "with no shuffle, by looking up each split's keys in"
                      : "by broadcast if the right side is small and else by shuffle, with",
        indented(of_input(1)));
  }

  std::string operator()(const AsofJoin& join) const {
    return "shuffle: sort by " + list_columns(plan.schema(), join.left_keys) +
           ", and match each row as of its time, with\n" + indented(of_input(1));
  }

  std::string operator()(const Union& /*step*/) const {
    std::string lines;
    for (std::size_t input = 1; input < plan.inputs().size(); ++input) {
      lines += "go on with the rows of\n" + indented(of_input(input));
    }
    return lines;
  }

  std::string operator()(const Sort& sort) const {
    return fmt::format(
        "{} by {}{}\n", sort.is_local ? "no shuffle: sort each split" : "shuffle: sort",
        list_keys(plan.schema(), sort.keys),
        sort.most_rows == no_limit ? "" : fmt::format(", for the first {} rows", sort.most_rows));
  }

  std::string operator()(const Limit& limit) const {
    return (limit.offset == 0 ? "" : fmt::format("skip {} rows\n", limit.offset)) +
           (limit.rows == no_limit ? "" : fmt::format("keep the first {} rows\n", limit.rows));
  }

  std::string operator()(const Keep& /*step*/) const {
    return "hold these rows, which are made once for all steps that use them\n";
  }

  std::string operator()(const MapRows& /*map*/) const {
    return "map to " + list_fields(plan.schema()) + "\n";
  }

  std::string operator()(const Reduce& reduce) const {
    return "shuffle: reduce each " + name_series(plan.input().schema(), reduce.order) +
           "\nshuffle: sort the results by key\n";
  }

  std::string operator()(const Pipe& pipe) const {
    return fmt::format("{} through {}\n",
                       pipe.stretch == Pipe::Stretch::KeyRange ? "shuffle: pass each range of keys"
                       : pipe.stretch == Pipe::Stretch::SortedSplit ? "sort each split, and pass it"
                                                                    : "pass each split",
                       printable(pipe.name));
  }

  std::string operator()(const Expect& expect) const {
    return "stop unless " + printable(expect.condition->text) + "\n";
  }

  std::string operator()(const Watch& watch) const {
    return "watch the values of " + list_exprs(watch.grouping.keys) + "\n";
  }
};

}  // namespace

std::string print(const Plan& plan, Host& host) { return StepPrinter{plan, &host}.all(); }

std::string print_steps(const Plan& plan) { return StepPrinter{plan, nullptr}.all(); }

std::string print_with_needs(const Plan& plan) { return StepPrinter{plan, nullptr, true}.all(); }

}  // namespace quern::detail
