#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "columns/calendar.h"
#include "expr/loops.h"
#include "formats/records/binary.h"
#include "formats/records/binary_layout.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

double null_float(const BinaryField& field) {
  return field.bytes == 4 ? std::numeric_limits<float>::lowest()
                          : std::numeric_limits<double>::lowest();
}

std::int64_t refuse(const Column& values, std::size_t row, const BinaryField& field,
                    std::string_view why, Faults& faults) {
  return add_fault(faults, row,
                   fmt::format("column {}: {} {}", in_quotes(field.name),
                               in_quotes(value_text(values, row)), why));
}

Column as_digits(const Column& values, const BinaryField& field, Faults& faults) {
  const TimePattern& pattern = *field.pattern;
  const std::int64_t day = values.type() == Type::Date ? 1 : nanos_per_day;
  const std::int64_t unit = pattern.type() == Type::Date ? day : 1;
  std::string text;
  return map_values<std::int64_t>(
      Type::Int64, values, [&, row = std::size_t{0}](std::int64_t value) mutable {
        text.clear();
        pattern.format(floor_div(value, day), floor_mod(value, day), text);
        const std::int64_t digits = parse_integer(text).value_or(-1);
        const bool is_kept =
            value % unit == 0 && pattern.parse(digits) == value / unit && digits <= ~field.least();
        ++row;
        return is_kept ? digits
                       : refuse(values, row - 1, field, "does not fit the format " + pattern.text(),
                                faults);
      });
}

Column checked(const Column& values, const BinaryField& field, Faults& faults) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values.type() == Type::Text) {
      if (values.text(row).size() > field.bytes) {
        refuse(values, row, field, fmt::format("is longer than {} bytes", field.bytes), faults);
      } else if (values.text(row).find('\0') != std::string_view::npos) {
        refuse(values, row, field, "holds a zero byte, which ends text in a record", faults);
      }
    } else if (values.type() == Type::Float64
                   ? values_of<double>(values)[row] == null_float(field)
                   : values_of<std::int64_t>(values)[row] == field.least()) {
      refuse(values, row, field, "stands for null in a record", faults);
    }
  }
  return values;
}

class BinaryEncoder final : public Encoder {
 public:
  explicit BinaryEncoder(const WriteOptions& options)
      : layout_(options.schema, options.byte_order) {}

  std::string start(const Schema& /*schema*/) override { return {}; }

  void encode(const Batch& batch, std::string& chunk) const override {
    const std::size_t start = chunk.size();
    chunk.resize(start + batch.rows() * layout_.bytes);
    for (std::size_t column = 0; column < layout_.fields.size(); ++column) {
      const BinaryField& field = layout_.fields[column];
      const Column& values = batch[column];
      char* out = chunk.data() + start + field.offset;
      for (std::size_t row = 0; row < batch.rows(); ++row, out += layout_.bytes) {
        if (values.type() == Type::Text) {
          values.text(row).copy(out, field.bytes);
        } else {
          store(bits_of(values, row, field), field.bytes, out);
        }
      }
    }
  }

 private:
  static std::uint64_t bits_of(const Column& values, std::size_t row, const BinaryField& field) {
    if (values.type() != Type::Float64) {
      return values.is_null(row) ? static_cast<std::uint64_t>(field.least())
                                 : Storage::words(values)[row];
    }
    const double value = values.is_null(row) ? null_float(field) : values_of<double>(values)[row];
    return field.bytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                            : std::bit_cast<std::uint64_t>(value);
  }

  void store(std::uint64_t bits, std::size_t bytes, char* out) const {
    const bool is_big = layout_.is_swapped != (std::endian::native == std::endian::big);
    for (std::size_t i = 0; i < bytes; ++i, bits >>= 8) {
      out[is_big ? bytes - 1 - i : i] = static_cast<char>(bits);
    }
  }

  BinaryLayout layout_;
};

}  // namespace

Selected binary_fields(const Schema& schema, const WriteOptions& options) {
  const BinaryLayout layout(options.schema, options.byte_order);
  Selected stored;
  for (const BinaryField& field : layout.fields) {
    const ExprPtr value = column_expr(schema, field_index(schema, field.name));
    stored.values.push_back(call_expr(fmt::format("store as field {}", stored.values.size()),
                                      field.pattern ? Type::Int64 : value->type, value->text,
                                      {value}, [field](const Batch& in, Faults& faults) {
                                        return field.pattern ? as_digits(in[0], field, faults)
                                                             : checked(in[0], field, faults);
                                      }));
    stored.schema.push_back(stored.values.back()->field(field.name));
  }
  return stored;
}

std::unique_ptr<Encoder> binary_encoder(const WriteOptions& options) {
  return std::make_unique<BinaryEncoder>(options);
}

}  // namespace quern::detail
