#include "formats/hdf5/stored_column.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/rows.h"
#include "columns/utf8.h"
#include "expr/loops.h"
#include "formats/hdf5/attributes.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading_column = "read";

std::optional<std::string> text_attribute(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  const auto* text = found != attributes.end() ? std::get_if<std::string>(&found->second) : nullptr;
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

// Zeros at its end are padding to an attribute, but the dataset's own name tells of them.
std::string with_last_zeros(std::string name, const std::string& dataset_name) {
  for (std::string longer = name + '\0'; dataset_name.starts_with(object_name(longer));
       longer += '\0') {
    name = longer;
  }
  return name;
}

}  // namespace

StoredColumn::StoredColumn(std::shared_ptr<const Handle> dataset, std::string name,
                           std::optional<unsigned> member, LinkedFiles& files)
    : dataset_(std::move(dataset)), member_(member ? name : ""), field_{std::move(name)} {
  Handle type(H5Dget_type(dataset_->get()), reading_column);
  type_ = std::make_shared<Handle>(
      member ? Handle(H5Tget_member_type(type.get(), *member), reading_column) : std::move(type));
  const Handle space(H5Dget_space(dataset_->get()), reading_column);
  if (const int dimensions = H5Sget_simple_extent_ndims(space.get()); dimensions != 1) {
    throw Error(fmt::format("{} has {} dimensions, and a column has one", in_quotes(field_.name),
                            dimensions));
  }
  rows_ = static_cast<std::uint64_t>(
      checked(H5Sget_simple_extent_npoints(space.get()), reading_column));
  find_type();
  const Attributes attributes = member ? Attributes() : read_attributes(dataset_->get());
  if (const auto given = text_attribute(attributes, "quern_name")) {
    field_.name = with_last_zeros(*given, field_.name);
  }
  try {
    storage_ = std::make_shared<DatasetStorage>(dataset_->get(), files);
    packing_ = Packing(dataset_->get(), type_->get(), member_);
  } catch (const Error& error) {
    throw error.at("column " + in_quotes(field_.name));
  }
  field_ = packing_.unpacked(field_);
  may_have_gaps_ = packing_.has_marks() || fills_with_nan(dataset_->get());
  if (const auto given = text_attribute(attributes, "quern_type")) {
    const Type meant = type_named(*given).value_or(Type::Null);
    field_.type =
        (field_.type == Type::Text && is_temporal(meant)) || *given == "null" ? meant : field_.type;
  }
}

void StoredColumn::find_type() {
  const hid_t type = type_->get();
  const std::size_t bytes = H5Tget_size(type);
  const H5T_class_t kind = H5Tget_class(type);
  // PyTables stores booleans as bit fields.
  if (kind == H5T_BITFIELD && bytes == 1) {
    field_.type = Type::Bool;
  } else if (kind == H5T_INTEGER && bytes <= 8) {
    field_.type = Type::Int64;
  } else if (kind == H5T_FLOAT && bytes <= 8) {
    field_.type = Type::Float64;
    field_.bits = bytes <= 4 ? 32 : 64;
  } else if (kind == H5T_STRING) {
    field_.type = Type::Text;
  } else if (kind == H5T_ENUM) {
    const auto count = static_cast<unsigned>(checked(H5Tget_nmembers(type), reading_column));
    for (unsigned member = 0; member < count; ++member) {
      std::string value(bytes, '\0');
      checked(H5Tget_member_value(type, member, value.data()), reading_column);
      labels_[value] = member_name(type, member);
    }
    const auto is_truth = [](const auto& label) {
      return label.second == "FALSE" || label.second == "TRUE";
    };
    field_.type = std::ranges::all_of(labels_, is_truth) ? Type::Bool : Type::Text;
  } else {
    throw Error(fmt::format("{} holds neither numbers of up to 64 bits, nor texts, nor booleans",
                            in_quotes(field_.name)));
  }
}

Error StoredColumn::bad_row(std::uint64_t row, std::string_view cause) const {
  return Error(fmt::format("column {}, index {}: {}", in_quotes(field_.name), row, cause));
}

ReadValues StoredColumn::reader(std::uint64_t first, std::size_t count) const {
  return [this, start = hsize_t{first}, rows = hsize_t{count}](hid_t type, void* out) {
    const Handle space(H5Dget_space(dataset_->get()), reading_column);
    checked(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, &start, nullptr, &rows, nullptr),
            reading_column);
    const Handle row = row_of(type, member_);
    const Handle room(H5Screate_simple(1, &rows, nullptr), reading_column);
    if (H5Dread(dataset_->get(), row.get(), room.get(), space.get(), H5P_DEFAULT, out) < 0) {
      const std::optional<Error>& filter = storage_->missing_filter();
      throw filter ? filter->at("column " + in_quotes(field_.name))
                   : hdf5_error("read the column " + in_quotes(field_.name));
    }
  };
}

Column StoredColumn::read_labels(std::uint64_t first, RowFlags& is_missing) const {
  const std::size_t count = is_missing.size();
  const std::size_t width = H5Tget_size(type_->get());
  if (!labels_.empty() && packing_.finds_numbers()) {
    packing_.find_missing(packing_.read_numbers(count, reader(first, count)), is_missing);
  }
  std::string bytes(count * width, '\0');
  reader(first, count)(type_->get(), bytes.data());
  const auto label = [&](std::size_t row) -> std::string_view {
    if (is_missing[row]) {
      return "";
    }
    const auto found = labels_.find(bytes.substr(row * width, width));
    return found != labels_.end()
               ? found->second
               : throw bad_row(first + row, "the value is not one of its enumeration");
  };
  if (field_.type == Type::Text) {
    return tabulate_text(count, [&](std::size_t row) { return std::optional(label(row)); });
  }
  return tabulate(Type::Bool, count, [&](std::size_t row) {
    return labels_.empty() ? bytes[row] != 0 : label(row) == "TRUE";
  });
}

Column StoredColumn::read_texts(std::uint64_t first, RowFlags& is_missing) const {
  const std::size_t count = is_missing.size();
  Column texts = read_strings(type_->get(), count, reader(first, count));
  packing_.find_missing(texts, is_missing);
  for (std::size_t row = 0; row < count; ++row) {
    if (!is_utf8(texts.text(row)) && !is_missing[row]) {
      throw bad_row(first + row, in_quotes(texts.text(row)) + " is not UTF-8");
    }
  }
  if (field_.type == Type::Text) {
    return texts;
  }
  Column values(field_.type, count);
  for (std::size_t row = 0; row < count; ++row) {
    if (!is_missing[row] && !parse_into(values, row, texts.text(row))) {
      throw bad_row(first + row, why_not(field_.type, texts.text(row)));
    }
  }
  return values;
}

// Adds to the rows that are missing, whose values mean nothing.
Column StoredColumn::read_stored(std::uint64_t first, RowFlags& is_missing) const {
  const std::size_t count = is_missing.size();
  if (field_.type == Type::Null) {
    return Column(Type::Null, count);
  }
  if (!is_number(field_.type)) {
    return H5Tget_class(type_->get()) == H5T_STRING ? read_texts(first, is_missing)
                                                    : read_labels(first, is_missing);
  }
  Column stored = packing_.read_numbers(count, reader(first, count));
  packing_.find_missing(stored, is_missing);
  return packing_.unpack(
      std::move(stored), is_missing,
      [&](std::size_t row, std::string_view cause) { return bad_row(first + row, cause); });
}

Column StoredColumn::read(std::uint64_t first, std::size_t count) const {
  RowFlags is_missing = storage_->unwritten(first, count);
  if (!may_have_gaps_ && is_missing.next() != count) {
    throw bad_row(
        first + is_missing.next(),
        "this value was never written, and no _FillValue says that values may be missing");
  }
  Column values = read_stored(first, is_missing);
  // A mask is written only from its first null on, and reads as false before.
  RowFlags ignored(count);
  const Column is_null = nulls_ ? nulls_->read_stored(first, ignored) : Column(Type::Bool);
  for (std::size_t row = 0; row < is_null.size(); ++row) {
    if (is_null.ints()[row] != 0) {
      values.set_null(row);
    }
  }
  for (std::size_t row = is_missing.next(); row < count; row = is_missing.next(row + 1)) {
    values.set_null(row);
  }
  return values;
}

}  // namespace quern::detail
