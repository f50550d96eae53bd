#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "columns/calendar.h"
#include "columns/utf8.h"
#include "expr/loops.h"
#include "files/decode.h"
#include "formats/records/binary.h"
#include "formats/records/binary_layout.h"

namespace quern::detail {
namespace {

/// One field of each of some records.
struct FieldBytes {
  const char* first;
  std::size_t stride;
  RowSpan rows;
  bool is_swapped;

  const char* operator[](std::size_t i) const { return first + rows[i] * stride; }
};

template <class T, bool is_swapped>
T load(const char* bytes) {
  std::array<char, sizeof(T)> copy;
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    copy[i] = bytes[is_swapped ? sizeof(T) - 1 - i : i];
  }
  return std::bit_cast<T>(copy);
}

template <class T, bool is_swapped>
Column load_all(const FieldBytes& fields, Type type) {
  constexpr T null = std::numeric_limits<T>::lowest();
  const auto is_null = [](T value) { return value == null || std::isunordered(value, value); };
  bool has_nulls = false;
  Column out = tabulate(type, fields.rows.size(), [&has_nulls, is_null, fields](std::size_t row) {
    const T value = load<T, is_swapped>(fields[row]);
    has_nulls |= is_null(value);
    return +value;  // One byte is a number here, not a character.
  });
  for (std::size_t row = 0; has_nulls && row < out.size(); ++row) {
    if (is_null(load<T, is_swapped>(fields[row]))) {
      out.set_null(row);
    }
  }
  return out;
}

template <class T>
Column load_all(const FieldBytes& fields, Type type) {
  return fields.is_swapped ? load_all<T, true>(fields, type) : load_all<T, false>(fields, type);
}

Column load_numbers(const FieldBytes& fields, const BinaryField& field) {
  const Type type = field.type.type;
  if (type == Type::Float64) {
    return field.bytes == 4 ? load_all<float>(fields, type) : load_all<double>(fields, type);
  }
  switch (field.bytes) {
    case 1: return load_all<std::int8_t>(fields, type);
    case 2: return load_all<std::int16_t>(fields, type);
    case 4: return load_all<std::int32_t>(fields, type);
    default: return load_all<std::int64_t>(fields, type);
  }
}

void refuse(Column& values, std::size_t row, const BinaryField& field, const std::string& cause,
            std::string hint, Faults& faults) {
  values.set_null(row);
  faults.push_back({static_cast<std::uint32_t>(row),
                    fmt::format("column {}: {}", in_quotes(field.name), cause), std::move(hint)});
}

std::string check_layout() {
  return "check the schema, " + setting("byte_order") + " and " + setting("skip_bytes");
}

void read_digits(Column& values, const BinaryField& field, Faults& faults) {
  const TimePattern& pattern = *field.pattern;
  const auto parse = [&](std::int64_t digits) {
    const auto value = pattern.parse(digits);
    return value && pattern.type() != field.type.type ? to_timestamp(*value, 0) : value;
  };
  std::int64_t last_digits = 0;
  std::optional<std::int64_t> last = parse(last_digits);
  const std::span<std::int64_t> ints = values.ints();
  for (std::size_t row = 0; row < ints.size(); ++row) {
    if (values.is_null(row)) {
      continue;
    }
    if (ints[row] != last_digits) {
      last = parse(last_digits = ints[row]);
    }
    if (last) {
      ints[row] = *last;
    } else {
      refuse(values, row, field, pattern.why_not(std::to_string(last_digits)), check_layout(),
             faults);
    }
  }
}

void check_range(Column& values, const BinaryField& field, std::int64_t least, std::int64_t most,
                 Faults& faults) {
  const std::span<std::int64_t> ints = values.ints();
  for (std::size_t row = 0; row < ints.size(); ++row) {
    if (ints[row] < least || ints[row] > most) {
      refuse(values, row, field, fmt::format("{} is not a {}", ints[row], type_name(field.type)),
             values.type() == Type::Bool
                 ? check_layout()
                 : "if it is digits, give the column a format, such as yyyyMMdd or HHmmss",
             faults);
    }
  }
}

Column load_texts(const FieldBytes& fields, const BinaryField& field, const std::string& encoding,
                  Faults& faults) {
  const bool is_other = !names_utf8(encoding);
  Column out = Storage::uninitialized(Type::Text, fields.rows.size());
  std::string decoded;
  for (std::size_t row = 0; row < out.size(); ++row) {
    if (row != 0 && !out.is_null(row - 1) &&
        std::memcmp(fields[row], fields[row - 1], field.bytes) == 0) {
      Storage::cells(out)[row] = Storage::cells(out)[row - 1];
      continue;
    }
    const std::string_view text(fields[row], strnlen(fields[row], field.bytes));
    if (text.empty()) {
      out.set_null(row);
    } else if (is_other ? to_utf8(text, encoding, decoded) : is_utf8(text)) {
      Storage::cells(out)[row] = Storage::make_cell(out, is_other ? decoded : text);
    } else {
      refuse(out, row, field, in_quotes(text) + " is not " + printable(encoding),
             "name its encoding, as in " + setting("encoding", "CP1252") + ", or " + check_layout(),
             faults);
    }
  }
  return out;
}

class BinaryRecords final : public Records, private TextRows {
 public:
  BinaryRecords(const BinaryLayout& layout, const RecordBytes& bytes)
      : layout_(layout), in_(bytes) {}

  void emit(LazyScan& scan) override {
    scan_ = &scan;
    const std::size_t whole = in_.bytes.size() / layout_.bytes;
    for (first_ = 0; first_ < whole; first_ += count_) {
      count_ = std::min(whole - first_, 2 * batch_rows);
      scan.emit_lazily(*this);
    }
    if (const std::size_t rest = in_.bytes.size() % layout_.bytes; rest != 0) {
      scan.reject(
          position(0),
          {0,
           fmt::format("{} byte{} left after the last whole record of {}", rest,
                       rest == 1 ? " is" : "s are", layout_.bytes),
           "the file is cut off, or the schema or " + setting("skip_bytes") + " does not fit it"},
          text(0));
    }
  }

 private:
  std::size_t offset(std::size_t row) const { return (first_ + row) * layout_.bytes; }

  std::size_t size() const override { return count_; }
  std::uint64_t position(std::size_t row) const override { return in_.position + offset(row); }

  std::string_view text(std::size_t row) const override {
    hexadecimal_.clear();
    for (const char byte : in_.bytes.substr(offset(row), layout_.bytes)) {
      hexadecimal_ += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    return hexadecimal_;
  }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    if (column >= layout_.fields.size()) {
      return file_column(column - layout_.fields.size(), in_.head.path, rows.size());
    }
    const BinaryField& field = layout_.fields[column];
    const FieldBytes fields{in_.bytes.data() + offset(0) + field.offset, layout_.bytes, rows,
                            layout_.is_swapped};
    const Type type = field.type.type;
    Column values = type == Type::Text
                        ? load_texts(fields, field, in_.input.options().encoding, faults)
                        : load_numbers(fields, field);
    if (field.pattern) {
      read_digits(values, field, faults);
    } else if (type == Type::Bool) {
      check_range(values, field, 0, 1, faults);
    } else if (type == Type::Date) {
      check_range(values, field, first_day, last_day, faults);
    } else if (type == Type::Time) {
      check_range(values, field, 0, nanos_per_day - 1, faults);
    }
    in_.input.relax(field.name, values, faults, *scan_);
    return share(std::move(values));
  }

  const BinaryLayout& layout_;
  RecordBytes in_;
  LazyScan* scan_ = nullptr;
  std::size_t first_ = 0;  // of the records that are being passed on
  std::size_t count_ = 0;
  mutable std::string hexadecimal_;
};

class BinaryFormat final : public RecordFormat {
 public:
  explicit BinaryFormat(const ReadOptions& options)
      : layout_(options.schema, options.byte_order, options.first_year),
        skipped_bytes_(options.skip_bytes) {}

  Framing framing() const override { return {layout_.bytes, skipped_bytes_}; }

  Schema schema() const override {
    Schema schema;
    for (const BinaryField& field : layout_.fields) {
      schema.push_back({field.name, field.type.type, false, field.type.bits});
    }
    return with_file_functions(std::move(schema));
  }

  std::string describe() const override {
    return fmt::format("records of {} bytes", layout_.bytes);
  }

  std::unique_ptr<Records> records(const RecordBytes& bytes) const override {
    return std::make_unique<BinaryRecords>(layout_, bytes);
  }

 private:
  BinaryLayout layout_;
  std::uint64_t skipped_bytes_;
};

}  // namespace

std::unique_ptr<RecordFormat> binary_format(const ReadOptions& options) {
  return std::make_unique<BinaryFormat>(options);
}

}  // namespace quern::detail
