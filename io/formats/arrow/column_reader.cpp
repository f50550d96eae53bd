#include "formats/arrow/column_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "columns/calendar.h"
#include "common/input_settings.h"
#include "common/typed_values.h"

namespace quern::detail::arrow {
namespace {

constexpr std::size_t view_bytes = 16;

bool bit_at(const void* bits, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> index % 8 & 1) != 0;
}

// The numbers in a format such as "d:19,2".
std::vector<int> numbers_in(std::string_view format) {
  std::vector<int> numbers;
  const char* const end = format.data() + format.size();
  for (const char* at = format.data() + 1; at != end;) {
    at = std::from_chars(at + 1, end, numbers.emplace_back()).ptr;
  }
  return numbers;
}

// Its numbers count months or days from 1970, and would pass for values. The notes on a column are
// a count, and then twice so many texts, each after its length.
bool is_period(const ArrowSchema& schema) {
  const char* at = schema.metadata;
  const auto number = [&at] { return bits_at<std::uint32_t>(std::exchange(at, at + 4)); };
  for (std::uint32_t texts = at != nullptr ? 2 * number() : 0; texts != 0; --texts) {
    const std::size_t size = number();
    if (std::string_view(std::exchange(at, at + size), size) == "pandas.period") {
      return true;
    }
  }
  return false;
}

}  // namespace

/// Some rows of an array. What lies in a null one's place is undefined.
struct ColumnReader::Rows {
  const char* buffer(std::int64_t index) const {
    return static_cast<const char*>(array.buffers[index]);
  }
  std::int64_t place(std::size_t row) const { return start + listed[row]; }
  bool is_null(std::size_t row) const { return has_nulls && !bit_at(array.buffers[0], place(row)); }

  template <class Value>
  Value at(std::int64_t index) const {
    return bits_at<Value>(buffer(1) + index * static_cast<std::int64_t>(sizeof(Value)));
  }

  template <class Value, class Out>
  void gather(std::span<Out> out) const {
    const char* const values = buffer(1) + start * static_cast<std::int64_t>(sizeof(Value));
    if (is_run) {
      const char* const run = values + listed[0] * sizeof(Value);
      for (std::size_t row = 0; row < out.size(); ++row) {
        out[row] = static_cast<Out>(+bits_at<Value>(run + row * sizeof(Value)));
      }
    } else {
      for (std::size_t row = 0; row < out.size(); ++row) {
        out[row] = static_cast<Out>(+bits_at<Value>(values + listed[row] * sizeof(Value)));
      }
    }
  }

  const ArrowArray& array;
  std::int64_t start;
  RowSpan listed;
  bool is_run;
  bool has_nulls = array.null_count != 0 && array.buffers[0] != nullptr;
};

ColumnReader::ColumnReader(const ArrowSchema& schema, std::string name, const ReadOptions& options)
    : field_{std::move(name), Type::Text}, format_(schema.format) {
  const std::string_view format = format_;
  if (format.size() == 1) {
    set_plain(format[0]);
  } else if (format == "vu" || format == "vz") {
    set(Kind::TextView, view_bytes, Type::Text);
  } else if (format.starts_with("w:")) {
    set(Kind::FixedText, static_cast<std::size_t>(numbers_in(format)[0]), Type::Text);
  } else if (format.starts_with("d:")) {
    set_decimal(format, options);
  } else if (format.starts_with('t') && format.size() >= 3) {
    set_temporal(format);
  } else if (format.starts_with('+') && format != "+r") {
    kind_ = Kind::Nested;
  }
  if (is_period(schema)) {
    kind_ = Kind::Unknown;
    format_ = "pandas.period";
  }
  if (schema.dictionary != nullptr) {
    codes_of_ = std::make_shared<const ColumnReader>(*schema.dictionary, field_.name, options);
    field_ = codes_of_->field();
  }
}

void ColumnReader::set(Kind kind, std::size_t width, StoredType type) {
  std::tie(kind_, width_, own_type_) = std::tie(kind, width, type.type);
  std::tie(field_.type, field_.bits) = std::tie(type.type, type.bits);
}

void ColumnReader::set_plain(char letter) {
  constexpr std::string_view integers = "csilCSIL";
  if (const std::size_t place = integers.find(letter); place != std::string_view::npos) {
    return set(place < 4 ? Kind::Signed : Kind::Unsigned, std::size_t{1} << place % 4, Type::Int64);
  }
  switch (letter) {
    case 'n': return set(Kind::Null, 0, Type::Null);
    case 'b': return set(Kind::Bits, 1, Type::Bool);
    case 'e': return set(Kind::Float, 2, {Type::Float64, 32});
    case 'f': return set(Kind::Float, 4, {Type::Float64, 32});
    case 'g': return set(Kind::Float, 8, Type::Float64);
    case 'u':
    case 'z': return set(Kind::Text, 4, Type::Text);
    case 'U':
    case 'Z': return set(Kind::Text, 8, Type::Text);
    default: return;
  }
}

void ColumnReader::set_temporal(std::string_view format) {
  const char unit = format[2];
  const std::int64_t nanos = unit == 's'   ? nanos_per_second
                             : unit == 'm' ? 1'000'000
                             : unit == 'u' ? 1000
                                           : 1;
  switch (format[1]) {
    case 'd':
      divisor_ = unit == 'm' ? nanos_per_day / nanos : 1;
      return set(Kind::Signed, unit == 'm' ? 8 : 4, Type::Date);
    case 't':
      multiplier_ = nanos;
      return set(Kind::Signed, unit == 's' || unit == 'm' ? 4 : 8, Type::Time);
    case 's':
      multiplier_ = nanos;
      zone_ = format.substr(std::min<std::size_t>(4, format.size()));
      return set(Kind::Signed, 8, zone_.empty() ? Type::Timestamp : Type::Instant);
    case 'D': multiplier_ = nanos; return set(Kind::Signed, 8, Type::Int64);
    default: return;
  }
}

// One that is declared as text or as a float goes there straight from its digits.
void ColumnReader::set_decimal(std::string_view format, const ReadOptions& options) {
  const std::vector<int> numbers = numbers_in(format);
  if (numbers.size() >= 2 && numbers[1] >= 0) {
    const std::optional<StoredType> declared = declared_type(options, field_.name);
    scale_ = numbers[1];
    must_be_exact_ = must_be_exact(field_.name, declared.has_value(), options);
    set(Kind::Decimal, numbers.size() > 2 ? static_cast<std::size_t>(numbers[2]) / 8 : 16,
        declared == Type::Text                     ? Type::Text
        : declared == Type::Float64 || scale_ != 0 ? Type::Float64
                                                   : Type::Int64);
  }
}

bool ColumnReader::is_readable() const {
  return kind_ != Kind::Nested && kind_ != Kind::Unknown &&
         (!codes_of_ || codes_of_->is_readable());
}

void ColumnReader::refuse(std::string_view value, Column& out, std::size_t row,
                          Faults& faults) const {
  out.set_null(row);
  faults.push_back(
      {static_cast<std::uint32_t>(row),
       fmt::format("column {}: {} {}", in_quotes(field_.name), value, misfit_reason(own_type_))});
}

void ColumnReader::read_integers(const Rows& rows, Column& out) const {
  const std::span<std::int64_t> values = out.ints();
  const bool is_signed = kind_ == Kind::Signed;
  switch (width_) {
    case 1: return is_signed ? rows.gather<std::int8_t>(values) : rows.gather<std::uint8_t>(values);
    case 2:
      return is_signed ? rows.gather<std::int16_t>(values) : rows.gather<std::uint16_t>(values);
    case 4:
      return is_signed ? rows.gather<std::int32_t>(values) : rows.gather<std::uint32_t>(values);
    default: return rows.gather<std::int64_t>(values);
  }
}

void ColumnReader::check_and_scale(Column& out, Faults& faults) const {
  using Limits = std::numeric_limits<std::int64_t>;
  if (own_type_ == Type::Int64 && multiplier_ == 1 && (kind_ == Kind::Signed || width_ < 8)) {
    return;
  }
  const std::int64_t least = own_type_ == Type::Date ? first_day
                             : own_type_ != Type::Time && kind_ == Kind::Signed
                                 ? Limits::min() / multiplier_
                                 : 0;
  const std::int64_t greatest =
      own_type_ == Type::Date
          ? last_day
          : (own_type_ == Type::Time ? nanos_per_day - 1 : Limits::max()) / multiplier_;
  const std::span<std::int64_t> values = out.ints();
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::int64_t value = divisor_ == 1 ? values[row] : floor_div(values[row], divisor_);
    if (value >= least && value <= greatest) {
      values[row] = value * multiplier_;
    } else if (kind_ == Kind::Unsigned) {
      refuse(std::to_string(static_cast<std::uint64_t>(value)), out, row, faults);
    } else {
      refuse(multiplier_ != 1 ? "a time" : std::to_string(value), out, row, faults);
    }
  }
}

void ColumnReader::read_floats(const Rows& rows, Column& out) const {
  const std::span<double> values = out.floats();
  if (width_ != 2) {
    width_ == 4 ? rows.gather<float>(values) : rows.gather<double>(values);
    return;
  }
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] = half_value(rows.at<std::uint16_t>(rows.place(row)));
  }
}

void ColumnReader::read_decimals(const Rows& rows, Column& out, Faults& faults) const {
  const DecimalReader reader(field_.name, own_type_, scale_, must_be_exact_);
  std::string big_endian(width_, '\0');
  for (std::uint32_t row = 0; row < out.size(); ++row) {
    if (!rows.is_null(row)) {
      const char* const bytes = rows.buffer(1) + rows.place(row) * std::ssize(big_endian);
      std::reverse_copy(bytes, bytes + width_, big_endian.begin());
      reader.store(big_endian, out, row, faults);
    }
  }
}

void ColumnReader::read_texts(const Rows& rows, Column& out, Faults& faults) const {
  // `find` gives a text, and the end of the bytes that may be read after it.
  const auto store_all = [&](auto find) {
    for (std::size_t row = 0; row < out.size(); ++row) {
      if (rows.is_null(row)) {
        continue;
      }
      auto [text, end] = find(rows.place(row));
      std::array<char, TextCell::inline_bytes> padded;  // NOLINT(*-member-init): it is masked.
      if (end - text.data() < std::ssize(padded)) {
        padded.fill(0);
        std::ranges::copy(text, padded.begin());
        text = {padded.data(), text.size()};
      }
      if (!store_padded_text(text, out, row)) {
        refuse(in_quotes(text), out, row, faults);
      }
    }
  };
  const auto by_offsets = [&]<class Offset>(Offset) {
    const char* const data = rows.buffer(2);
    const char* const end = data + rows.at<Offset>(rows.array.offset + rows.array.length);
    store_all([&](std::int64_t place) {
      return std::pair(
          std::string_view(data + rows.at<Offset>(place), data + rows.at<Offset>(place + 1)), end);
    });
  };
  if (kind_ == Kind::Text) {
    width_ == 4 ? by_offsets(std::int32_t{}) : by_offsets(std::int64_t{});
    return;
  }
  store_all([&](std::int64_t place) {
    const char* const own = rows.buffer(1) + static_cast<std::size_t>(place) * width_;
    if (kind_ == Kind::FixedText) {
      return std::pair(std::string_view(own, width_), own + width_);
    }
    const auto [size, prefix, buffer, offset] = bits_at<std::array<std::uint32_t, 4>>(own);
    const char* const text =
        size <= TextCell::inline_bytes ? own + sizeof size : rows.buffer(2 + buffer) + offset;
    return std::pair(std::string_view(text, size), text + TextCell::inline_bytes);
  });
}

Column ColumnReader::look_up(const Column& codes, const ArrowArray& dictionary,
                             Faults& faults) const {
  if (dictionary.length == 0) {
    return null_column(field_.type, codes.size());
  }
  RowList listed(codes.size());
  std::ranges::transform(codes.ints(), listed.begin(), [&](std::int64_t code) {
    return code >= 0 && code < std::min<std::int64_t>(dictionary.length, UINT32_MAX)
               ? static_cast<std::uint32_t>(code)
               : throw Error("the column " + in_quotes(field_.name) +
                             " has a code that its dictionary lacks");
  });
  Column values = codes_of_->read(dictionary, 0, listed, faults, false);
  std::erase_if(faults, [&](const Fault& fault) { return codes.is_null(fault.row); });
  add_nulls(values, codes);
  return values;
}

Column ColumnReader::read(const ArrowArray& array, std::int64_t first, RowSpan rows, Faults& faults,
                          bool are_sorted) const {
  if (kind_ == Kind::Nested) {
    throw nested_column(field_.name);
  }
  if (kind_ == Kind::Unknown) {
    throw Error(fmt::format("the column {} has Arrow's type {}, which quern does not read",
                            in_quotes(field_.name), in_quotes(format_)),
                "leave it out, as * exclude (NAME) does, or cast it first");
  }
  if (kind_ == Kind::Null || rows.empty()) {
    return Column(field_.type, rows.size());
  }
  const Rows own{array, array.offset + first, rows,
                 are_sorted && rows.back() - rows.front() + std::size_t{1} == rows.size()};
  Column out = Storage::uninitialized(own_type_, rows.size());
  switch (kind_) {
    case Kind::Bits:
      for (std::size_t row = 0; row < rows.size(); ++row) {
        out.ints()[row] = bit_at(array.buffers[1], own.place(row)) ? 1 : 0;
      }
      break;
    case Kind::Signed:
    case Kind::Unsigned: read_integers(own, out); break;
    case Kind::Float: read_floats(own, out); break;
    case Kind::Decimal: read_decimals(own, out, faults); break;
    default: read_texts(own, out, faults);
  }
  for (std::size_t row = 0; own.has_nulls && row < rows.size(); ++row) {
    if (own.is_null(row)) {
      out.set_null(row);
    }
  }
  if (kind_ == Kind::Signed || kind_ == Kind::Unsigned) {
    check_and_scale(out, faults);
  }
  nan_to_null(out);
  return codes_of_ ? look_up(out, *array.dictionary, faults) : out;
}

std::uint64_t ColumnReader::bytes(const ArrowArray& array) const {
  const Rows own{array, 0, {}, false, false};
  std::int64_t more = 0;
  if (kind_ == Kind::Text && array.length != 0) {
    const std::int64_t end = array.offset + array.length;
    more = width_ == 4 ? own.at<std::int32_t>(end) - own.at<std::int32_t>(array.offset)
                       : own.at<std::int64_t>(end) - own.at<std::int64_t>(array.offset);
  }
  // The last buffer of views has the sizes of those that hold their long texts.
  for (std::int64_t i = 0; kind_ == Kind::TextView && i < array.n_buffers - 3; ++i) {
    more += bits_at<std::int64_t>(own.buffer(array.n_buffers - 1) + 8 * i);
  }
  return static_cast<std::uint64_t>(array.length) * (is_readable() ? width_ : view_bytes) +
         static_cast<std::uint64_t>(more);
}

}  // namespace quern::detail::arrow
