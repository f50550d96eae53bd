#pragma once

// The text of a format file's items to values, and their results to their types.

#include "columns/fault.h"
#include "formats/records/format_file.h"
#include "kernels/convert.h"

namespace quern::detail {

constexpr std::string_view too_large_for_reals =
    "is beyond 2^53, and converters compute with reals, which lose digits there";

/// A finite number, whose exponent may be FORTRAN's: 1.5D3, or 1.5-100 with no room for a letter.
std::optional<double> parse_real(std::string_view text, std::uint8_t bits = 64);

/// Whether `text` is one of the ways in which C and FORTRAN print NaN.
bool spells_nan(std::string_view text);

/// The values as read, in the item's working type. `nulls` are further words for null.
Column read_fields(const FormatItem& item, const Fields& fields,
                   const std::vector<std::string>& nulls, Faults& faults);

/// The same for a constant or a header value. Throws if it cannot be read.
Column read_one(const FormatItem& item, std::string_view text,
                const std::vector<std::string>& nulls);

/// Values of the working type, as the item's own. A real loses its fraction, as it does in C.
Column as_item_type(const FormatItem& item, const Column& values, Faults& faults);

}  // namespace quern::detail
