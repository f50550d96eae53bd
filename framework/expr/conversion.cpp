#include "expr/conversion.h"

#include <fmt/format.h>

#include "columns/order.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

// The arguments are the values, their casts, and those cast back.
Column unbent(const Batch& in, const std::string& place, Faults& faults) {
  for (std::size_t row = 0; row < in.rows(); ++row) {
    if (compare_values(in[0], row, in[2], row) != 0) {
      add_fault(faults, row,
                fmt::format("{}{} does not fit {}", place, value_text(in[0], row),
                            type_name(in[1].type())));
    }
  }
  return in[1];
}

}  // namespace

Column narrowed(Column values, StoredType type, const std::string& place, Faults& faults) {
  for (std::size_t row = 0; type.bits < 64 && row < values.size(); ++row) {
    if (type.type == Type::Int64 ? !type.holds(values.ints()[row])
                                 : !type.holds(values.floats()[row])) {
      add_fault(
          faults, row,
          fmt::format("{}{} does not fit {}", place, value_text(values, row), type_name(type)));
    } else if (type.type == Type::Float64) {
      values.floats()[row] = static_cast<float>(values.floats()[row]);
    }
  }
  return values;
}

ExprPtr converted(const ExprPtr& value, StoredType type, const std::string& column) {
  const Type from = value->type;
  const std::string place = "column " + in_quotes(column) + ": ";
  ExprPtr result = cast_expr(value, type);
  const bool is_safe =
      from == type.type || from == Type::Null || from == Type::Text || type.type == Type::Text;
  if (result && !is_safe) {
    const ExprPtr back = cast_expr(result, from);
    // A timestamp names no zone, so it is no instant.
    if (!back || from == Type::Instant || type.type == Type::Instant) {
      return nullptr;
    }
    result =
        call_expr("unbent", type.type, value->text, {value, result, back},
                  [place](const Batch& in, Faults& faults) { return unbent(in, place, faults); });
  }
  if (!result || type.bits == 64 || (from == type.type && value->bits <= type.bits)) {
    return result;
  }
  return call_expr("narrowed to " + std::to_string(type.bits), type.type, value->text, {result},
                   [type, place](const Batch& in, Faults& faults) {
                     return narrowed(in[0], type, place, faults);
                   });
}

}  // namespace quern::detail
