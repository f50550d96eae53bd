// The functions of SQL that go by a row's frame, or by the length of its series.

#include <algorithm>

#include "expr/loops.h"
#include "series/function.h"

namespace quern::detail {
namespace {

using MakeOver = std::function<OverFrames(const Tape&)>;

// The keys of the order follow the `values` on the tape, if an edge needs them.
ExprPtr add_framed(SeriesScope& scope, FrameRule rule, Type type, std::vector<ExprPtr> values,
                   const MakeOver& make, std::string text) {
  if (rule.start.kind == FrameEdge::Kind::Value || rule.end.kind == FrameEdge::Kind::Value) {
    for (const SeriesScope::Along& key : scope.along()) {
      rule.keys.push_back({values.size(), key.descending, key.nulls_first});
      values.push_back(key.value);
    }
  }
  const auto on_tape = [=](const Tape& tape) { return over_frames(tape, rule, type, make(tape)); };
  return scope.add({.type = type, .arguments = std::move(values), .make = {}, .on_tape = on_tape},
                   std::move(text));
}

ExprPtr define_pick(Call& call, SeriesScope& scope) {
  const bool is_nth = call.name() == "nth_value";
  call.expect_count(is_nth ? 2 : 1);
  const std::int64_t n = is_nth                         ? call.constant(1, Type::Int64).ints()[0]
                         : call.name() == "first_value" ? 1
                                                        : 0;
  if (is_nth && n < 1) {
    call.fail_at(1, "the rows of a frame count from 1");
  }
  const auto make = [n](const Tape& tape) {
    return pick_from_frames(tape, static_cast<std::uint64_t>(n), false);
  };
  return add_framed(scope, scope.frame(), call.type(0), {call.arguments()[0]}, make,
                    call.written());
}

// `value` gets a row's place in its series, that of its first peer and after its last, and the
// length of the series.
template <class Value>
ExprPtr add_by_place(const Call& call, SeriesScope& scope, const FrameEdge& peers, Type type,
                     Value value) {
  const auto compute = [type, value](const Frames& rows, Faults&) {
    return tabulate(type, rows.frames.size(), [&](std::size_t i) {
      const std::uint64_t first = rows.series[i].begin;
      return value(rows.first_row + i - first,
                   Frames::Span{rows.frames[i].begin - first, rows.frames[i].end - first},
                   rows.series[i].size());
    });
  };
  return add_framed(
      scope, {peers, peers}, type, {}, [compute](const Tape&) { return compute; }, call.written());
}

// The first tiles have one row more than the others.
ExprPtr define_ntile(Call& call, SeriesScope& scope) {
  call.expect_count(1);
  const std::int64_t count = call.constant(0, Type::Int64).ints()[0];
  if (count < 1) {
    call.fail_at(0, "there must be at least one tile");
  }
  const auto tile = [tiles = static_cast<std::uint64_t>(count)](std::uint64_t row, Frames::Span,
                                                                std::uint64_t rows) {
    const std::uint64_t size = rows / tiles;
    const std::uint64_t in_large = rows % tiles * (size + 1);
    return 1 + (row < in_large ? row / (size + 1) : rows % tiles + (row - in_large) / size);
  };
  return add_by_place(call, scope, {}, Type::Int64, tile);
}

ExprPtr define_share(Call& call, SeriesScope& scope) {
  call.expect_count(0);
  const auto share = [is_rank = call.name() == "percent_rank"](std::uint64_t, Frames::Span peers,
                                                               std::uint64_t rows) {
    return is_rank ? static_cast<double>(peers.begin) /
                         static_cast<double>(std::max<std::uint64_t>(rows - 1, 1))
                   : static_cast<double>(peers.end) / static_cast<double>(rows);
  };
  return add_by_place(call, scope, {FrameEdge::Kind::Value}, Type::Float64, share);
}

}  // namespace

ExprPtr over_frame(Aggregate aggregate, const std::string& text, SeriesScope& scope) {
  std::vector<ExprPtr> values = aggregate.arguments;
  Schema schema;
  for (const ExprPtr& value : values) {
    schema.push_back(value->field(value->text));
  }
  aggregate.arguments = all_columns(schema).values;
  return add_framed(
      scope, scope.frame(), aggregate.type, std::move(values),
      [aggregate](const Tape& tape) { return aggregate_frames(tape, aggregate); }, text);
}

void add_window_functions(SeriesFunctions& functions) {
  functions["first_value"] = functions["last_value"] = functions["nth_value"] = define_pick;
  functions["ntile"] = define_ntile;
  functions["percent_rank"] = functions["cume_dist"] = define_share;
}

}  // namespace quern::detail
