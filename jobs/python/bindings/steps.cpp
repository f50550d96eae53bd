#include <fmt/format.h>

#include "catalog/option.h"
#include "python/bindings/keywords.h"
#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/values.h"

namespace quern::python {
namespace {

using Text = const std::string&;

// Adds a method that runs `step` in turn, on copies of its arguments.
template <class Result, class... Arguments>
void add_step(py::class_<Dataset>& rows, const char* name,
              Result (*step)(const Dataset&, Arguments...)) {
  rows.def(name, [step](const Dataset& own, Arguments... arguments) {
    return in_turn([=](Context&) { return step(own, arguments...); });
  });
}

// The first rows, as output spells them. Unless it flows, a look would skip bad rows that count.
Batch first_texts(const Dataset& rows, std::uint64_t count) {
  Schema numbered = rows.schema();
  std::string texts;
  for (std::size_t i = 0; i < numbered.size(); ++i) {
    numbered[i].name = fmt::format("c{}", i);
    texts += fmt::format("{}cast(c{} as text)", i == 0 ? "" : ", ", i);
  }
  const Dataset first =
      rows.limit(count)
          .map(numbered, [](const Batch& in, BatchBuilder& out) { out.add_rows(in); })
          .select(texts);
  return rows.flows() ? peek(first, count) : collect(first);
}

}  // namespace

void add_steps(py::class_<Dataset>& rows) {
  using Rows = const Dataset&;
  add_step(
      rows, "schema", +[](Rows own) { return named_types(own.schema()); });
  add_step(
      rows, "explain", +[](Rows own) { return own.explain(); });
  add_step(
      rows, "where", +[](Rows own, Text condition) { return own.where(condition); });
  add_step(
      rows, "require",
      +[](Rows own, Text condition, Text reason) { return own.require(condition, reason); });
  add_step(
      rows, "select", +[](Rows own, Text columns) { return own.select(columns); });
  add_step(
      rows, "aggregate", +[](Rows own, Text columns) { return own.aggregate(columns); });
  add_step(
      rows, "aggregate_by",
      +[](Rows own, Text keys, Text columns) { return own.group_by(keys).aggregate(columns); });
  add_step(
      rows, "select_over", +[](Rows own, Text keys, Text along, Text columns) {
        return own.over(keys, along).select(columns);
      });
  add_step(
      rows, "join", +[](Rows own, Rows right, Text keys, Text kind) {
        return own.join(right, keys, {catalog::parse_join_kind(kind)});
      });
  add_step(
      rows, "asof_join",
      +[](Rows own, Rows right, Text keys, Text along, Text tolerance, bool strict, Text prefix,
          Text lag, bool forward) {
        return own.asof_join(right, keys, along, {tolerance, strict, prefix, lag, forward});
      });
  add_step(
      rows, "union_all", +[](Rows own, Rows more) { return own.union_all(more); });
  add_step(
      rows, "order_by", +[](Rows own, Text keys) { return own.order_by(keys); });
  add_step(
      rows, "limit", +[](Rows own, std::uint64_t count) { return own.limit(count); });
  add_step(
      rows, "keep", +[](Rows own) { return own.keep(); });
  add_step(
      rows, "materialize", +[](Rows own) {
        const Materialized kept = materialize(own);
        return std::pair(kept.rows, kept.summary);
      });
  add_step(rows, "lasting", lasting);
  add_step(
      rows, "can_be_shown", +[](Rows own) { return own.flows() || can_run_again(own); });
  rows.def("first_texts", [](Rows own, std::uint64_t count) {
    const Batch first = in_turn([=](Context&) { return first_texts(own, count); });
    return to_python(first.schema(), {&first, 1});
  });
}

}  // namespace quern::python
