#pragma once

#include <optional>

#include "columns/fault.h"
#include "formats/database/client.h"
#include "quern/column.h"

namespace quern::detail {

/// The type that a value has by itself. With `reads_text`, that of what its text spells.
Type type_of_cell(const SqlCell& cell, bool reads_text);

/// Appends a value of `field`'s type. If it is none, it appends null and returns why; a retyping in
/// that is to the type that would hold it, for column 0.
std::optional<Fault> append_cell(const SqlCell& cell, const Field& field, SqlFlavour flavour,
                                 Column& out);

/// `cell` as text, for a column that has `own` type in the database. A boolean, date or time that
/// is valid is spelt as quern writes it; anything else keeps every character.
std::string as_text(const SqlCell& cell, Type own, SqlFlavour flavour);

}  // namespace quern::detail
