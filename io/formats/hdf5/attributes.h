// The functions need the library's lock.
#pragma once

#include "formats/hdf5/arrays.h"
#include "formats/hdf5/library.h"
#include "quern/column.h"

namespace quern::detail {

/// UTF-8 of that many bytes, padded with zeros; or of any length for H5T_VARIABLE.
Handle text_type(std::size_t bytes);

/// Reads the values of a dataset or an attribute into `out`, as `type`.
using ReadValues = std::function<void(hid_t type, void* out)>;

/// Texts that are stored as `type`, less their padding.
Column read_strings(hid_t type, std::size_t count, const ReadValues& read);

void write_attributes(hid_t object, const Attributes& attributes);

/// Those that are one integer or one text of fixed length.
Attributes read_attributes(hid_t object);

}  // namespace quern::detail
