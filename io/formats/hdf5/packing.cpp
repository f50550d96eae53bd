#include "formats/hdf5/packing.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "columns/names.h"
#include "expr/loops.h"
#include "formats/hdf5/attributes.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading_packing = "read an attribute";

/// An attribute's values. Texts that spell numbers are among both.
struct Declared {
  std::vector<long double> numbers;
  std::vector<std::string> texts;
  bool is_integer = false;
  bool is_float32 = false;

  bool exists() const { return !numbers.empty() || !texts.empty(); }
};

// Of an attribute that is a compound, only `member` counts.
Declared declared(hid_t dataset, const char* name, const std::string& member) {
  Declared values;
  if (checked(H5Aexists(dataset, name), reading_packing) == 0) {
    return values;
  }
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT), reading_packing);
  Handle type(H5Aget_type(attribute.get()), reading_packing);
  const bool is_row = H5Tget_class(type.get()) == H5T_COMPOUND;
  if (is_row) {
    const int index = H5Tget_member_index(type.get(), member.c_str());
    if (index < 0) {
      return values;
    }
    type = Handle(H5Tget_member_type(type.get(), static_cast<unsigned>(index)), reading_packing);
  }
  const auto count = static_cast<std::size_t>(
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.get()), reading_packing).get()));
  const auto read = [&](hid_t as, void* out) {
    checked(count == 0 ? 0 : H5Aread(attribute.get(), row_of(as, is_row ? member : "").get(), out),
            fmt::format("read the attribute {}", name));
  };
  if (H5Tget_class(type.get()) == H5T_STRING) {
    const Column texts = read_strings(type.get(), count, read);
    for (std::size_t i = 0; i < count; ++i) {
      values.texts.emplace_back(texts.text(i));
      if (const auto whole = parse_integer(texts.text(i))) {
        values.numbers.push_back(static_cast<long double>(*whole));
      } else if (const auto number = parse_float(texts.text(i))) {
        values.numbers.push_back(*number);
      }
    }
    return values;
  }
  values.numbers.resize(count);
  read(H5T_NATIVE_LDOUBLE, values.numbers.data());
  values.is_integer = H5Tget_class(type.get()) != H5T_FLOAT;
  values.is_float32 = !values.is_integer && H5Tget_size(type.get()) <= 4;
  return values;
}

// netCDF fills what is not written with a value of its own, which it names in no attribute. Bytes
// are too few to spare one.
std::vector<long double> netcdf_fill(hid_t dataset, hid_t type) {
  const Handle creation(H5Dget_create_plist(dataset), reading_packing);
  H5D_fill_value_t status{};
  long double fill = 0;
  const bool has_fill = H5Tget_size(type) > 1 &&
                        H5Pfill_value_defined(creation.get(), &status) >= 0 &&
                        status == H5D_FILL_VALUE_USER_DEFINED &&
                        H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0 &&
                        H5Pget_fill_value(creation.get(), H5T_NATIVE_LDOUBLE, &fill) >= 0;
  return has_fill && fill != 0 ? std::vector{fill} : std::vector<long double>();
}

}  // namespace

Packing::Packing(hid_t dataset, hid_t type, const std::string& member)
    : is_float_(H5Tget_class(type) == H5T_FLOAT), bytes_(H5Tget_size(type)) {
  if (H5Tget_class(type) == H5T_INTEGER) {
    const std::vector<std::string> said = declared(dataset, "_Unsigned", member).texts;
    is_signed_type_ = H5Tget_sign(type) == H5T_SGN_2;
    is_unsigned_ = !is_signed_type_ || (said.size() == 1 && equal_ignoring_case(said[0], "true"));
  }
  Declared fill = declared(dataset, "_FillValue", member);
  if (!fill.exists()) {
    fill.numbers = netcdf_fill(dataset, type);
  }
  for (const Declared& marks : {fill, declared(dataset, "missing_value", member)}) {
    has_marks_ = has_marks_ || marks.exists();
    text_marks_.insert(text_marks_.end(), marks.texts.begin(), marks.texts.end());
    for (const Exact mark : marks.numbers) {
      marks_.resize(marks_.size() + (std::isnan(mark) ? 0 : 1), as_stored(mark));
    }
  }
  read_scaling(dataset, type, member);
  if (H5Tget_class(type) != H5T_STRING) {
    read_range(dataset, member);
  }
}

// Floats of 32 bits are too few for the integers of more than 16.
void Packing::read_scaling(hid_t dataset, hid_t type, const std::string& member) {
  for (const auto& [name, target] :
       {std::pair("scale_factor", &scale_), {"add_offset", &offset_}}) {
    const Declared given = declared(dataset, name, member);
    if (!given.exists()) {
      continue;
    }
    if (!member.empty() || (!is_float_ && H5Tget_class(type) != H5T_INTEGER)) {
      throw Error(fmt::format("{} is set, but not on a dataset of plain numbers", name));
    }
    if (given.numbers.size() != 1 || !std::isfinite(given.numbers[0])) {
      throw Error(fmt::format("{} is not one finite number", name));
    }
    *target = given.numbers[0];
    if (is_float_ || !given.is_integer) {
      const bool is_narrow =
          (given.is_float32 || given.is_integer) && bytes_ <= (is_float_ ? 4U : 2U);
      float_bits_ = std::max<std::uint8_t>(float_bits_, is_narrow ? 32 : 64);
    }
  }
}

// The bounds are of stored values. But floats on packed integers can only mean unpacked ones.
void Packing::read_range(hid_t dataset, const std::string& member) {
  const auto bounds = [&](const char* name, std::size_t count) {
    Declared given = declared(dataset, name, member);
    if (given.exists() && given.numbers.size() != count) {
      throw Error(fmt::format("{} is not {}", name, count == 1 ? "one number" : "two numbers"));
    }
    return given;
  };
  const auto narrow = [&](const Declared& given, std::size_t place, bool is_least) {
    if (given.numbers.empty()) {
      return;
    }
    const bool is_unpacked = !is_float_ && float_bits_ != 0 && !given.is_integer;
    const Exact bound = is_unpacked ? std::round((given.numbers[place] - offset_) / scale_)
                                    : as_stored(given.numbers[place]);
    (is_least != (is_unpacked && scale_ < 0) ? least_ : greatest_) = bound;
  };
  const Declared range = bounds("valid_range", 2);
  narrow(range, 0, true);
  narrow(range, 1, false);
  narrow(bounds("valid_min", 1), 0, true);
  narrow(bounds("valid_max", 1), 0, false);
  if (least_ > greatest_) {
    throw Error("its valid range holds no value");
  }
}

// Writers often give an attribute a wider type than the values, or a signed one.
Packing::Exact Packing::as_stored(Exact number) const {
  if (is_float_) {
    return bytes_ <= 4 ? static_cast<float>(number) : static_cast<double>(number);
  }
  return is_signed_type_ && is_unsigned_ && number < 0
             ? number + std::ldexp(Exact{1}, static_cast<int>(8 * bytes_))
             : number;
}

Packing::Exact Packing::integer(std::int64_t bits) const {
  return is_unsigned_ ? static_cast<Exact>(static_cast<std::uint64_t>(bits))
                      : static_cast<Exact>(bits);
}

// The library would clip an unsigned number that does not fit.
Column Packing::read_numbers(std::size_t count, const ReadValues& read) const {
  Column stored(is_float_ ? Type::Float64 : Type::Int64, count);
  const hid_t integers = is_unsigned_ && !is_signed_type_ ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
  read(is_float_ ? H5T_NATIVE_DOUBLE : integers, Storage::words(stored));
  if (is_unsigned_ && is_signed_type_) {
    for (std::uint64_t& word : std::span(Storage::words(stored), count)) {
      word &= ~std::uint64_t{0} >> (64 - 8 * bytes_);
    }
  }
  return stored;
}

Field Packing::unpacked(Field stored) const {
  if (float_bits_ != 0) {
    stored.type = Type::Float64;
    stored.bits = float_bits_;
  }
  return stored;
}

void Packing::find_missing(const Column& stored, RowFlags& is_missing) const {
  const auto find = [&](auto stands_for_none) {
    for (std::size_t row = 0; row < stored.size(); ++row) {
      if (stands_for_none(row)) {
        is_missing.set(row);
      }
    }
  };
  if (stored.type() == Type::Text) {
    for (const std::string& mark : text_marks_) {
      find([&](std::size_t row) { return stored.text(row) == mark; });
    }
  } else if (finds_numbers()) {
    find([&, floats = values_of<double>(stored),
          ints = values_of<std::int64_t>(stored)](std::size_t row) {
      const Exact value = is_float_ ? floats[row] : integer(ints[row]);
      return value < least_ || value > greatest_ || std::ranges::count(marks_, value) != 0;
    });
  }
}

bool Packing::finds_numbers() const {
  return !marks_.empty() || std::isfinite(least_) || std::isfinite(greatest_);
}

Column Packing::to_floats(const Column& stored) const {
  const auto scale = static_cast<double>(scale_);
  const auto offset = static_cast<double>(offset_);
  const auto* floats = values_of<double>(stored);
  const auto* ints = values_of<std::int64_t>(stored);
  return tabulate(Type::Float64, stored.size(), [&](std::size_t row) -> double {
    const double value = is_float_ ? floats[row] : static_cast<double>(integer(ints[row]));
    const double scaled = value * scale + offset;
    return float_bits_ == 32 ? static_cast<float>(scaled) : scaled;
  });
}

Column Packing::unpack(Column stored, const RowFlags& is_missing,
                       const std::function<Error(std::size_t, std::string_view)>& bad_row) const {
  using Limits = std::numeric_limits<std::int64_t>;
  if (float_bits_ != 0) {
    return to_floats(stored);
  }
  if (is_float_ || (scale_ == 1 && offset_ == 0 && (!is_unsigned_ || bytes_ < 8))) {
    return stored;
  }
  const std::span<std::int64_t> ints = stored.ints();
  for (std::size_t row = 0; row < ints.size(); ++row) {
    const Exact value = is_missing[row] ? 0 : integer(ints[row]) * scale_ + offset_;
    if (value < Limits::min() || value > Limits::max()) {
      throw bad_row(row, fmt::format("{:.0f} does not fit int64", value));
    }
    ints[row] = static_cast<std::int64_t>(value);
  }
  return stored;
}

}  // namespace quern::detail
