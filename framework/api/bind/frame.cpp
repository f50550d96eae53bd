#include "api/bind/windows.h"
#include "columns/order.h"
#include "expr/compose.h"

namespace quern::detail {
namespace {

ExprPtr distance_of(Scope& scope, const Syntax& syntax) {
  ExprPtr distance = scope.bind(syntax);
  if (!distance->constant || distance->constant->is_null(0) || !is_number(distance->type) ||
      compare_values(*distance->constant, 0, Column(distance->type, 1), 0) < 0) {
    throw syntax.point_at(Error("a frame reaches a constant distance, of 0 or more"));
  }
  return distance;
}

FrameEdge edge_by_value(Scope& scope, const Syntax& edge, const SeriesScope::Along& along) {
  const Syntax& distance = edge.arguments[0];
  const bool is_interval = distance.is_call("interval");
  ExprPtr key = column_expr({along.value->field(along.value->text)}, 0);
  if (key->type == Type::Null) {
    return {FrameEdge::Kind::Value};
  }
  if (is_interval ? !is_temporal(key->type) : !is_number(key->type) && key->type != Type::Date) {
    throw distance.point_at(
        Error(is_interval ? "an interval needs an order by dates or times"
                          : "a range of numbers needs an order by numbers",
              is_interval ? "" : "for times, write interval 5 minute preceding"));
  }
  if (key->type == Type::Time) {  // which would go round at midnight
    key = applied("+", {int_constant(0, Type::Date), key});
  }
  const std::string sign = (edge.text == "preceding") != along.descending ? "-" : "+";
  const std::string function = sign + (is_interval ? " interval" : "");
  std::vector<ExprPtr> arguments = {
      key, distance_of(scope, is_interval ? distance.arguments[0] : distance)};
  if (is_interval) {
    arguments.push_back(scope.bind(distance.arguments[1]));
    if (distance.arguments[1].text.find('-') != std::string::npos) {
      throw distance.point_at(Error("a frame reaches a constant distance, of 0 or more"));
    }
  }
  Call call = Call(edge, arguments).as(function, arguments);
  Call both(edge, {key, scope.engine().functions().at(function)(call)});
  both.unify();
  return {FrameEdge::Kind::Value, 0, both.arguments()[0], both.arguments()[1]};
}

FrameEdge bind_edge(Scope& scope, const Syntax& frame, const Syntax& edge,
                    const std::vector<SeriesScope::Along>& along) {
  const bool counts_rows = frame.text == "rows";
  if (edge.arguments.empty()) {
    return {edge.text != "current row" ? FrameEdge::Kind::Unbounded
            : counts_rows              ? FrameEdge::Kind::Rows
                                       : FrameEdge::Kind::Value};
  }
  if (!counts_rows) {
    if (along.size() != 1) {
      throw edge.point_at(Error("a range with a distance needs an order by one key"));
    }
    return edge_by_value(scope, edge, along[0]);
  }
  const ExprPtr distance = distance_of(scope, edge.arguments[0]);
  if (distance->type != Type::Int64) {
    throw edge.point_at(Error("a frame of rows reaches a whole number of them"));
  }
  return {FrameEdge::Kind::Rows,
          distance->constant->ints()[0] * (edge.text == "preceding" ? -1 : 1)};
}

}  // namespace

FrameRule bind_frame(Scope& scope, const Syntax* frame,
                     const std::vector<SeriesScope::Along>& along) {
  if (frame == nullptr) {
    return {{}, {FrameEdge::Kind::Value}};
  }
  const Syntax& start = frame->arguments[0];
  const Syntax& end = frame->arguments[1];
  const auto side_of = [](const Syntax& edge) {
    return edge.text == "preceding" ? -1 : edge.text == "following" ? 1 : 0;
  };
  if (side_of(start) > side_of(end) || (side_of(start) == 1 && start.arguments.empty()) ||
      (side_of(end) == -1 && end.arguments.empty())) {
    throw frame->point_at(Error("this frame starts after its end"));
  }
  return {bind_edge(scope, *frame, start, along), bind_edge(scope, *frame, end, along)};
}

}  // namespace quern::detail
