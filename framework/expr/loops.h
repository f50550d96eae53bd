#pragma once

// The loops that most kernels are. `In` and `Out` are std::int64_t or double.

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "columns/fault.h"
#include "columns/storage.h"
#include "expr/call.h"
#include "quern/error.h"

namespace quern::detail {

template <class T>
const T* values_of(const Column& column) {
  return reinterpret_cast<const T*>(Storage::words(column));
}

/// A column of `type` whose row i is `value(i)`.
template <class Value>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a copy's captures can stay in registers.
Column tabulate(Type type, std::size_t rows, Value value) {
  Column out = Storage::uninitialized(type, rows);
  using Out =
      std::conditional_t<std::is_floating_point_v<decltype(value(0))>, double, std::int64_t>;
  Out* __restrict values = reinterpret_cast<Out*>(Storage::words(out));
  for (std::size_t row = 0; row < rows; ++row) {
    values[row] = static_cast<Out>(value(row));
  }
  return out;
}

/// A column of text whose row i is `value(i)`: a view, which is copied at once, or nullopt for
/// null.
template <class Value>
Column tabulate_text(std::size_t rows, Value value) {
  Column out = Storage::uninitialized(Type::Text, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (const std::optional<std::string_view> text = value(row)) {
      Storage::cells(out)[row] = Storage::make_cell(out, *text);
    } else {
      out.set_null(row);
    }
  }
  return out;
}

template <class In, class Function>
Column map_values(Type type, const Column& x, Function function) {
  return tabulate(type, x.size(),
                  [&, a = values_of<In>(x)](std::size_t row) { return function(a[row]); });
}

template <class In, class Function>
Column map_values(Type type, const Column& x, const Column& y, Function function) {
  return tabulate(type, x.size(), [&, a = values_of<In>(x), b = values_of<In>(y)](std::size_t row) {
    return function(a[row], b[row]);
  });
}

/// Adds a fault, and returns a value to store in its row.
[[gnu::cold]] inline std::int64_t add_fault(Faults& faults, std::size_t row, std::string cause) {
  faults.push_back({static_cast<std::uint32_t>(row), std::move(cause)});
  return 0;
}

/// The cause of a fault where the result of `call` does not fit `type`.
inline std::string overflow_in(const Call& call, Type type) {
  return std::string(type == Type::Int64 ? "integer" : type_name(type)) + " overflow in " +
         in_quotes(call.written());
}

/// A call of one argument. `function` gives an optional integer, which is empty on overflow.
template <class In = std::int64_t, class Function>
ExprPtr make_checked(const Call& call, Type type, Function function) {
  return call.make(type, [=, cause = overflow_in(call, type)](const Batch& in, Faults& faults) {
    return tabulate(type, in.rows(), [&, values = values_of<In>(in[0])](std::size_t row) {
      const std::optional<std::int64_t> result = function(values[row]);
      return result ? *result : add_fault(faults, row, cause);
    });
  });
}

}  // namespace quern::detail
