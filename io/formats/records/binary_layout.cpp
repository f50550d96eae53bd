#include "formats/records/binary_layout.h"

#include <bit>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::size_t longest_record = 16 << 20;

std::size_t bytes_of_digits(const std::string& format) {
  if (format.find_first_not_of("yMdHmsS") != std::string::npos ||
      format.find("MMM") != std::string::npos || format.size() > 18) {
    throw Error("in a record, a format is up to 18 digits and nothing else, such as yyyyMMdd",
                "for others, declare text and convert it in a formula with parse_time");
  }
  return format.size() <= 10 ? 4 : 8;
}

std::size_t bytes_of(const ColumnSpec& spec, StoredType type) {
  if (type.type == Type::Text && spec.width == 0) {
    throw Error("text in a record needs a width", "give its bytes, as in width = 12");
  }
  if (type.type == Type::Text) {
    return spec.width;
  }
  if (!spec.format.empty()) {
    return bytes_of_digits(spec.format);
  }
  switch (type.type) {
    case Type::Bool: return 1;
    case Type::Date: return 4;
    default: return type.bits / 8U;
  }
}

BinaryField field_of(const ColumnSpec& spec, std::size_t offset, std::uint32_t first_year) {
  std::optional<TimePattern> pattern;
  if (!spec.format.empty()) {
    pattern.emplace(spec.format, first_year);
  }
  const StoredType type = spec.type.value_or(pattern ? pattern->type() : Type::Null);
  if (type.type == Type::Null) {
    throw Error("a field of a record needs a type");
  }
  const std::size_t bytes = bytes_of(spec, type);
  if (spec.width != 0 && spec.width != bytes) {
    throw Error("the field has " + std::to_string(bytes) + " bytes, and only text takes a width");
  }
  if (bytes > longest_record - offset) {
    throw Error("the record is longer than the limit of 16 MiB");
  }
  return {spec.name, type, offset, bytes, pattern};
}

}  // namespace

BinaryLayout::BinaryLayout(const std::vector<ColumnSpec>& specs, const std::string& byte_order,
                           std::uint32_t first_year)
    : is_swapped(equal_ignoring_case(byte_order, "big") !=
                 (std::endian::native == std::endian::big)) {
  if (!equal_ignoring_case(byte_order, "big") && !equal_ignoring_case(byte_order, "little")) {
    throw Error::usage("the byte order is little or big, not " + in_quotes(byte_order));
  }
  for (const ColumnSpec& spec : specs) {
    try {
      if (spec.formula.empty()) {
        bytes += fields.emplace_back(field_of(spec, bytes, first_year)).bytes;
      }
    } catch (const Error& error) {
      throw Error::usage(error.marked()).at("the schema's column " + in_quotes(spec.name));
    }
  }
  if (fields.empty()) {
    throw Error::usage("the schema has no column without a formula, so a record has no field");
  }
}

}  // namespace quern::detail
