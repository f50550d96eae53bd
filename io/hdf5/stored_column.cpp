#include "hdf5/stored_column.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/rows.h"
#include "columns/utf8.h"
#include "expr/loops.h"
#include "hdf5/attributes.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading_column = "read";

std::optional<std::string> text_attribute(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  const auto* text = found != attributes.end() ? std::get_if<std::string>(&found->second) : nullptr;
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

}  // namespace

StoredColumn::StoredColumn(std::shared_ptr<const Handle> dataset, std::string name,
                           std::optional<unsigned> member)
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
  field_.name = text_attribute(attributes, "quern_name").value_or(field_.name);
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

void StoredColumn::read_into(std::uint64_t first, std::size_t count, hid_t type, void* out) const {
  const hsize_t start = first;
  const hsize_t rows = count;
  const Handle space(H5Dget_space(dataset_->get()), reading_column);
  checked(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, &start, nullptr, &rows, nullptr),
          reading_column);
  const Handle row_type(
      member_.empty() ? H5Tcopy(type) : H5Tcreate(H5T_COMPOUND, H5Tget_size(type)), reading_column);
  if (!member_.empty()) {
    checked(H5Tinsert(row_type.get(), member_.c_str(), 0, type), reading_column);
  }
  checked(H5Dread(dataset_->get(), row_type.get(),
                  Handle(H5Screate_simple(1, &rows, nullptr), reading_column).get(), space.get(),
                  H5P_DEFAULT, out),
          "read the column " + in_quotes(field_.name));
}

// The library would clip an unsigned number that does not fit.
Column StoredColumn::read_integers(std::uint64_t first, std::size_t count) const {
  const bool is_signed = H5Tget_sign(type_->get()) == H5T_SGN_2;
  Column values(Type::Int64, count);
  read_into(first, count, is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, values.ints().data());
  for (std::size_t row = 0; !is_signed && row < count; ++row) {
    if (values.ints()[row] < 0) {
      throw bad_row(first + row, fmt::format("{} does not fit int64", Storage::words(values)[row]));
    }
  }
  return values;
}

Column StoredColumn::read_labels(std::uint64_t first, std::size_t count) const {
  const std::size_t width = H5Tget_size(type_->get());
  std::string bytes(count * width, '\0');
  read_into(first, count, type_->get(), bytes.data());
  const auto label = [&](std::size_t row) -> std::string_view {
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

Column StoredColumn::read_texts(std::uint64_t first, std::size_t count) const {
  Column texts(Type::Text);
  if (H5Tis_variable_str(type_->get()) > 0) {
    struct Pointers : std::vector<char*> {
      ~Pointers() { std::ranges::for_each(*this, H5free_memory); }
    } pointers;
    pointers.resize(count);
    const Handle type(H5Tget_native_type(type_->get(), H5T_DIR_DEFAULT), reading_column);
    read_into(first, count, type.get(), static_cast<void*>(pointers.data()));
    for (const char* text : pointers) {
      texts.append_text(text != nullptr ? text : "");
    }
  } else {
    const std::size_t width = H5Tget_size(type_->get());
    const bool is_spaced = H5Tget_strpad(type_->get()) == H5T_STR_SPACEPAD;
    std::string bytes(count * width, '\0');
    read_into(first, count, type_->get(), bytes.data());
    for (std::size_t row = 0; row < count; ++row) {
      const std::string_view text = std::string_view(bytes).substr(row * width, width);
      texts.append_text(
          text.substr(0, is_spaced ? text.find_last_not_of(' ') + 1 : text.find('\0')));
    }
  }
  for (std::size_t row = 0; row < count; ++row) {
    if (!is_utf8(texts.text(row))) {
      throw bad_row(first + row, in_quotes(texts.text(row)) + " is not UTF-8");
    }
  }
  return texts;
}

Column StoredColumn::parsed(const Column& texts, std::uint64_t first) const {
  Column values(field_.type, texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!parse_into(values, row, texts.text(row))) {
      throw bad_row(first + row, why_not(field_.type, texts.text(row)));
    }
  }
  return values;
}

Column StoredColumn::read(std::uint64_t first, std::size_t count) const {
  Column values(field_.type, count);
  if (field_.type == Type::Float64) {
    read_into(first, count, H5T_NATIVE_DOUBLE, values.floats().data());
  } else if (field_.type == Type::Int64) {
    values = read_integers(first, count);
  } else if (H5Tget_class(type_->get()) == H5T_STRING && field_.type != Type::Null) {
    values = field_.type == Type::Text ? read_texts(first, count)
                                       : parsed(read_texts(first, count), first);
  } else if (field_.type != Type::Null) {
    values = read_labels(first, count);
  }
  const Column is_null = nulls_ ? nulls_->read(first, count) : Column(Type::Bool);
  for (std::size_t row = 0; row < is_null.size(); ++row) {
    if (is_null.ints()[row] != 0) {
      values.set_null(row);
    }
  }
  return values;
}

}  // namespace quern::detail
