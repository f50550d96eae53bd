// Threads turn their rows into the values that the file holds, and rank 0 appends those.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "columns/calendar.h"
#include "columns/rows.h"
#include "expr/loops.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/plain_file.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

constexpr std::string_view writing = "write";
constexpr std::size_t chunk_rows = 1 << 16;

// As h5py stores NumPy's.
Handle bool_type() {
  Handle type(H5Tenum_create(H5T_NATIVE_INT8), writing);
  for (const auto& [name, value] : {std::pair<const char*, std::int8_t>("FALSE", 0), {"TRUE", 1}}) {
    checked(H5Tenum_insert(type.get(), name, &value), writing);
  }
  return type;
}

// Of the longest text of a date or time.
std::size_t text_width(Type type) {
  switch (type) {
    case Type::Date: return std::size("2024-05-06") - 1;
    case Type::Time: return std::size("09:30:00.123456789") - 1;
    default: return std::size("2024-05-06T09:30:00.123456789Z") - 1;
  }
}

Handle stored_type(const Field& field) {
  if (field.type == Type::Bool || field.type == Type::Null) {
    return bool_type();
  }
  if (!is_number(field.type)) {
    return text_type(field.type == Type::Text ? H5T_VARIABLE : text_width(field.type));
  }
  const bool is_float = field.type == Type::Float64;
  Handle type(H5Tcopy(is_float && field.bits == 32 ? H5T_IEEE_F32LE
                      : is_float                   ? H5T_IEEE_F64LE
                                                   : H5T_STD_I64LE),
              writing);
  if (!is_float) {
    checked(H5Tset_size(type.get(), field.bits / 8U), writing);
  }
  return type;
}

// Numbers as they are in memory, a byte for a boolean, and texts that end in a zero or are padded.
Bytes stored_values(const Column& values, const Field& field) {
  Bytes out;
  const std::span words(Storage::words(values), values.size());
  if (field.type == Type::Text) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values.text(row).find('\0') != std::string_view::npos) {
        throw Error(fmt::format("column {}: HDF5 has no way to hold the zero byte in {}",
                                in_quotes(field.name), in_quotes(values.text(row))));
      }
      out.append(values.text(row)).push_back('\0');
    }
  } else if (is_temporal(field.type)) {
    std::vector<ValueText> texts(values.size());
    format_values(field.type, words, texts.data());
    out.resize(values.size() * text_width(field.type));
    for (std::size_t row = 0; row < values.size(); ++row) {
      std::memcpy(&out[row * text_width(field.type)], texts[row].bytes.data(),
                  values.is_null(row) ? 0 : texts[row].size);
    }
  } else if (is_number(field.type)) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      put(out, field.type == Type::Float64 && values.is_null(row)
                   ? std::bit_cast<std::uint64_t>(std::nan(""))
                   : words[row]);
    }
  } else {
    out.assign(words.begin(), words.end());
  }
  return out;
}

/// A dataset that grows. What is not written reads as zeros.
class GrowingDataset {
 public:
  GrowingDataset(hid_t group, const std::string& name, hid_t type, std::size_t first_rows) {
    const hsize_t none = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    const hsize_t chunk = std::clamp<hsize_t>(first_rows, 1, chunk_rows);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), writing);
    checked(H5Pset_chunk(creation.get(), 1, &chunk), writing);
    checked(H5Pset_obj_track_times(creation.get(), false), writing);
    const Handle space(H5Screate_simple(1, &none, &unlimited), writing);
    dataset_ = Handle(H5Dcreate2(group, name.c_str(), type, space.get(), H5P_DEFAULT,
                                 creation.get(), H5P_DEFAULT),
                      writing);
  }

  hid_t get() const { return dataset_.get(); }
  void close() { dataset_.close(writing); }

  void write(hsize_t first, hsize_t rows, hid_t type, const void* values) const {
    const hsize_t end = first + rows;
    checked(H5Dset_extent(get(), &end), writing);
    if (rows != 0) {
      const Handle space(H5Dget_space(get()), writing);
      checked(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, &first, nullptr, &rows, nullptr),
              writing);
      checked(H5Dwrite(get(), type, Handle(H5Screate_simple(1, &rows, nullptr), writing).get(),
                       space.get(), H5P_DEFAULT, values),
              writing);
    }
  }

 private:
  Handle dataset_;
};

class Hdf5Sink final : public Sink {
 public:
  Hdf5Sink(Destination& destination, std::string name, bool is_rank_0)
      : destination_(destination), name_(std::move(name)), is_rank_0_(is_rank_0) {}

  std::string prepare(const Schema& schema) override {
    std::set<std::string> names;
    for (const Field& field : schema) {
      if (!names.insert(field.name).second) {
        throw Error("more than one column is called " + in_quotes(field.name),
                    "give each its own name, with as")
            .at(name_);
      }
    }
    schema_ = schema;
    columns_ = std::vector<Pending>(schema.size());
    file_ = Handle();
    rows_ = written_ = 0;
    destination_.start();
    if (is_rank_0_) {
      naming_file([&] {
        const Handle creation(H5Pcreate(H5P_FILE_CREATE), writing);
        checked(H5Pset_link_creation_order(creation.get(),
                                           H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED),
                writing);
        checked(H5Pset_obj_track_times(creation.get(), false), writing);
        file_ = Handle(H5Fcreate(destination_.draft_path().c_str(), H5F_ACC_TRUNC, creation.get(),
                                 file_access().get()),
                       writing);
      });
    }
    return {};
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    put(chunk, batch.rows());
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const bool has_mask = batch[i].may_have_nulls() && schema_[i].type != Type::Float64;
      put_text(chunk, stored_values(batch[i], schema_[i]));
      put_text(chunk,
               has_mask ? std::string_view(reinterpret_cast<const char*>(Storage::nulls(batch[i])),
                                           batch.rows())
                        : "");
    }
  }

  void write(std::uint64_t /*offset*/, std::string_view bytes) override {
    for (WireReader in(bytes); !in.done();) {
      rows_ += in.get<std::size_t>();
      for (Pending& column : columns_) {
        column.values += in.get_text();
        column.nulls += in.get_text();
        column.nulls.resize(rows_);
      }
      while (rows_ >= chunk_rows) {
        append(chunk_rows);
      }
    }
  }

  void flush() override {
    if (is_rank_0_) {
      append(rows_);
      naming_file([&] {
        for (Pending& column : columns_) {
          column.dataset->close();
          if (column.mask) {
            column.mask->close();
          }
        }
        file_.close(writing);
      });
    }
    destination_.flush();
  }

  void commit() override { destination_.commit(); }

 private:
  struct Pending {
    Bytes values;
    Bytes nulls;
    std::optional<GrowingDataset> dataset;
    std::optional<GrowingDataset> mask;
  };

  void naming_file(const std::function<void()>& work) const {
    try {
      const auto lock = lock_hdf5();
      work();
    } catch (const Error& error) {
      throw error.at(name_);
    }
  }

  static std::string dataset_name(const Field& field) {
    return field.name == nulls_group ? "%5Fnulls" : object_name(field.name);
  }

  // Always in the same steps, so that the file does not depend on how the rows came.
  void append(std::size_t rows) {
    naming_file([&] {
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        append_values(schema_[i], columns_[i], rows);
        append_nulls(schema_[i], columns_[i], rows);
      }
    });
    written_ += rows;
    rows_ -= rows;
  }

  void append_values(const Field& field, Pending& column, std::size_t rows) const {
    const Handle type = stored_type(field);
    if (!column.dataset) {
      column.dataset.emplace(file_.get(), dataset_name(field), type.get(), rows);
      write_attributes(column.dataset->get(), {{"quern_type", std::string(type_name(field.type))},
                                               {"quern_name", field.name}});
    }
    std::vector<const char*> texts;
    std::size_t bytes =
        field.type == Type::Text || rows == 0 ? 0 : column.values.size() / rows_ * rows;
    while (field.type == Type::Text && texts.size() < rows) {
      texts.push_back(column.values.data() + bytes);
      bytes += std::strlen(texts.back()) + 1;
    }
    const hid_t number = field.type == Type::Float64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
    column.dataset->write(
        written_, rows, is_number(field.type) ? number : type.get(),
        field.type == Type::Text ? static_cast<const void*>(texts.data()) : column.values.data());
    column.values.erase(0, bytes);
  }

  void append_nulls(const Field& field, Pending& column, std::size_t rows) const {
    const Handle type = bool_type();
    if (!column.mask && column.nulls.find('\1') < rows) {
      const std::string name(nulls_group);
      const Handle group(
          H5Lexists(file_.get(), name.c_str(), H5P_DEFAULT) > 0
              ? H5Gopen2(file_.get(), name.c_str(), H5P_DEFAULT)
              : H5Gcreate2(file_.get(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
          writing);
      column.mask.emplace(group.get(), dataset_name(field), type.get(), written_ + rows);
    }
    if (column.mask) {
      column.mask->write(written_, rows, type.get(), column.nulls.data());
    }
    column.nulls.erase(0, rows);
  }

  Destination& destination_;
  std::string name_;
  bool is_rank_0_;
  Schema schema_;
  Handle file_;
  std::vector<Pending> columns_;
  std::size_t rows_ = 0;  // that are pending
  std::uint64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Sink> hdf5_sink(Destination& destination, std::string name, bool is_rank_0) {
  return std::make_unique<Hdf5Sink>(destination, std::move(name), is_rank_0);
}

}  // namespace quern::detail
