#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "quern/schema.h"

namespace quern::detail {

/// A wider type that a Source's column needs, to hold a value that its sample did not show.
struct Widening {
  std::size_t column;
  Type type;
};

/// A value that could not be read or computed. It is null in its column, and becomes an error only
/// if its row is used: a filter or a `case` may still discard it.
struct Fault {
  std::uint32_t row = 0;
  std::string cause;
  std::string hint = {};
  std::optional<Widening> widening = {};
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
struct RowError : std::exception {
  explicit RowError(Fault raised) : fault(std::move(raised)) {}
  const char* what() const noexcept override { return fault.cause.c_str(); }

  Fault fault;
};

}  // namespace quern::detail
