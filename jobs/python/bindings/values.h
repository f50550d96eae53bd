#pragma once

// Columns as plain Python objects, of which the package makes NumPy's arrays. All need the GIL.

#include <pybind11/pybind11.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "quern/batch.h"

namespace quern::python {

/// Each column's name, and that of its type.
using NamedTypes = std::vector<std::pair<std::string, std::string>>;

NamedTypes named_types(const Schema& schema);
Schema schema_named(const NamedTypes& columns);

/// For each column of all `batches`: its name, its type's, its values and its nulls. The values are
/// a list of texts or a bytearray of 64-bit numbers. The nulls are a bytearray, or None.
pybind11::list to_python(const Schema& schema, std::span<const Batch> batches);

/// From the values and the nulls of each column, which may lie in any buffer.
Batch from_python(const Schema& schema, const pybind11::list& columns);

}  // namespace quern::python
