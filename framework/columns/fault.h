#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "quern/schema.h"

namespace quern::detail {

/// Another type for a Source's column, which a value that its sample did not show calls for.
/// Type::Null calls for a better sample.
struct Retyping {
  std::size_t column;
  Type type;
};

/// A value that could not be read or computed. It is null in its column, and becomes an error only
/// if its row is used: a filter or a `case` may still discard it.
struct Fault {
  std::uint32_t row = 0;
  std::string cause;
  std::string hint = {};
  std::optional<Retyping> retyping = {};
  /// A column of text whose value is not of the type that was asked for.
  std::optional<Field> misread = {};
  /// The value has two readings, or comes of two joined rows. Its row may not be bad, so it may be
  /// neither set aside nor mended.
  bool is_doubt = false;
};

using Faults = std::vector<Fault>;

/// The fault in the earliest row; of several there, the first that was found.
inline const Fault& earliest(const Faults& faults) {
  const Fault* first = &faults.front();
  for (const Fault& fault : faults) {
    first = fault.row < first->row ? &fault : first;
  }
  return *first;
}

/// A fault whose row is used. On its way up, each step turns the row into a row of its own input.
/// Whoever throws it has taken in the rows before that one and no others, so a scan can go on.
struct RowError : std::exception {
  explicit RowError(Fault raised) : fault(std::move(raised)) {}
  const char* what() const noexcept override { return fault.cause.c_str(); }

  Fault fault;
};

}  // namespace quern::detail
