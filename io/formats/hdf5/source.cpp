// Positions are the rows of all inputs. The library does the reading, so one thread at a time does.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/rows.h"
#include "common/file_filter.h"
#include "connector/host.h"
#include "connector/splits.h"
#include "files/listing.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/plain_file.h"
#include "formats/hdf5/stored_column.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading = "read";

std::vector<std::string> link_names(hid_t group) {
  unsigned order = 0;
  checked(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group), reading).get(), &order),
          reading);
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* out) -> herr_t {
    static_cast<std::vector<std::string>*>(out)->emplace_back(name);
    return 0;
  };
  checked(H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
                     add, &names),
          reading);
  return names;
}

// A dataset gets room for a large chunk, or that would be inflated again for every block of it.
// A virtual one looks past numbered sources that are gone, or it would just end at the first.
std::shared_ptr<const Handle> open_object(hid_t parent, const std::string& name) {
  constexpr std::size_t cache_slots = 521;
  constexpr hsize_t widest_gap = 100;
  constexpr std::size_t least_cache = 2 << 20;
  const std::string opening = "open " + in_quotes(name);
  auto object = std::make_shared<Handle>(H5Oopen(parent, name.c_str(), H5P_DEFAULT), opening);
  if (H5Iget_type(object->get()) != H5I_DATASET) {
    return object;
  }
  const Handle creation(H5Dget_create_plist(object->get()), reading);
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), reading);
  const H5D_layout_t layout = H5Pget_layout(creation.get());
  if (hsize_t rows = 0; layout == H5D_CHUNKED && H5Pget_chunk(creation.get(), 1, &rows) == 1) {
    const std::size_t bytes =
        rows *
        std::max<std::size_t>(H5Tget_size(Handle(H5Dget_type(object->get()), reading).get()), 16);
    checked(H5Pset_chunk_cache(access.get(), cache_slots, std::max(least_cache, 3 * bytes), 1),
            reading);
  } else if (layout == H5D_VIRTUAL) {
    checked(H5Pset_virtual_printf_gap(access.get(), widest_gap), reading);
  } else {
    return object;
  }
  object->close(reading);
  *object = Handle(H5Dopen2(parent, name.c_str(), access.get()), opening);
  return object;
}

bool is_compound(hid_t dataset) {
  return H5Tget_class(Handle(H5Dget_type(dataset), reading).get()) == H5T_COMPOUND;
}

std::vector<StoredColumn> dataset_columns(const std::shared_ptr<const Handle>& dataset,
                                          const std::string& name, LinkedFiles& files) {
  if (!is_compound(dataset->get())) {
    return {StoredColumn(dataset, name, std::nullopt, files)};
  }
  const Handle type(H5Dget_type(dataset->get()), reading);
  std::vector<StoredColumn> columns;
  for (unsigned member = 0;
       static_cast<int>(member) < checked(H5Tget_nmembers(type.get()), reading); ++member) {
    columns.emplace_back(dataset, member_name(type.get(), member), member, files);
  }
  return columns;
}

// It keeps columns of one type together, and their names in pickles.
void refuse_pandas(hid_t object) {
  if (H5Aexists(object, "pandas_type") > 0) {
    throw Error("this is a pandas HDFStore, which only pandas can read",
                "convert it, as pandas.read_hdf(FILE).to_parquet(...) does");
  }
}

// Single values beside the columns are notes, and so are the groups beside them.
std::vector<StoredColumn> group_columns(hid_t group, LinkedFiles& files) {
  const Attributes attributes = read_attributes(group);
  if (attributes.contains("quern_rows")) {
    throw Error("this file is only a part of a table", "give the table's own folder");
  }
  refuse_pandas(group);
  const std::vector<std::string> names = link_names(group);
  const auto nulls = std::ranges::count(names, nulls_group) != 0
                         ? open_object(group, std::string(nulls_group))
                         : nullptr;
  std::vector<StoredColumn> columns;
  std::vector<std::string> others;
  std::vector<std::shared_ptr<const Handle>> subgroups;
  for (const std::string& name : names) {
    const auto object = open_object(group, name);
    if (H5Iget_type(object->get()) != H5I_DATASET || is_compound(object->get())) {
      others.push_back(name);
      subgroups.push_back(object);
    } else if (H5Sget_simple_extent_ndims(Handle(H5Dget_space(object->get()), reading).get()) !=
               0) {
      columns.emplace_back(object, name, std::nullopt, files);
      if (nulls && H5Lexists(nulls->get(), name.c_str(), H5P_DEFAULT) > 0) {
        columns.back().set_nulls(
            StoredColumn(open_object(nulls->get(), name), name, std::nullopt, files));
      }
    }
  }
  if (columns.empty() && others.size() == 1) {
    if (const auto only = open_object(group, others[0]); H5Iget_type(only->get()) == H5I_DATASET) {
      return dataset_columns(only, others[0], files);
    }
  }
  if (columns.empty()) {
    for (const auto& other : subgroups) {
      refuse_pandas(other->get());
    }
    throw Error("the group has no columns",
                others.empty() ? ""
                               : printable(fmt::format(
                                     "say which part to read, as in FILE.h5:/PATH; it holds {}",
                                     fmt::join(others, ", "))));
  }
  return columns;
}

std::string place_of(const Hdf5Input& input) {
  return printable(input.object == "/" ? input.file.path : input.file.path + ":" + input.object);
}

// Needs the lock. The file stays open as long as its columns.
std::vector<StoredColumn> open_columns(const Hdf5Input& input, LinkedFiles& files) {
  const Handle file = files.open(input.file.path);
  const auto object = open_object(file.get(), input.object);
  std::vector<StoredColumn> columns = H5Iget_type(object->get()) == H5I_DATASET
                                          ? dataset_columns(object, file_name(input.object), files)
                                          : group_columns(object->get(), files);
  for (const StoredColumn& column : columns) {
    if (column.rows() != columns[0].rows()) {
      throw Error(fmt::format("{} has {} rows, but {} has {}", in_quotes(columns[0].field().name),
                              columns[0].rows(), in_quotes(column.field().name), column.rows()));
    }
  }
  return columns;
}

class Hdf5Source final : public CuttingSource {
 public:
  // Rank 0 looks at the files, and the other ranks take its word.
  Hdf5Source(Host& host, std::vector<Hdf5Input> inputs) : inputs_(std::move(inputs)) {
    for (const Hdf5Input& input : inputs_) {
      linked_.emplace_back(input.file);
    }
    Bytes bytes;
    for (std::size_t i = 0; host.rank() == 0 && i < inputs_.size(); ++i) {
      with_columns(i, [&](const std::vector<StoredColumn>& columns) {
        put(bytes, columns[0].rows());
        add_fields(columns);
      });
    }
    close_files();
    for (const Field& field : std::exchange(fields_, {})) {
      put_text(bytes, field.name);
      put(bytes, field.type);
      put(bytes, field.bits);
    }
    bytes = host.broadcast(std::move(bytes));
    WireReader in(bytes);
    while (starts_.size() <= inputs_.size()) {
      starts_.push_back(starts_.back() + in.get<std::uint64_t>());
    }
    while (!in.done()) {
      fields_.push_back(
          {std::string(in.get_text()), in.get<Type>(), false, in.get<std::uint8_t>()});
    }
  }

  Schema schema() const override { return with_file_functions(fields_); }

  std::uint64_t size() const override { return starts_.back(); }
  std::uint64_t bytes_per_position() const override {
    return fields_.size() * sizeof(std::uint64_t);
  }

  bool reads(const std::string& path) const override { return is_among(path, all_files()); }
  std::string fingerprint() const override { return fingerprint_of(all_files()); }

  std::string describe() const override {
    return (inputs_.size() == 1 ? place_of(inputs_[0]) : fmt::format("{} files", inputs_.size())) +
           ", HDF5";
  }

  std::string explain(const ScanRequest& request) const override {
    return explain_files(files_for(request));
  }

  SourceTraits traits() const override { return {.rows = size()}; }
  std::unique_ptr<Splits> cut(const ScanRequest& request) override {
    return std::make_unique<Ranges>(*this, request);
  }

 private:
  class Ranges final : public RangeSplits {
   public:
    Ranges(const Hdf5Source& files, const ScanRequest& request)
        : RangeSplits(files, request),
          files_(files),
          host_(request.host),
          wanted_(files.files_for(request)) {}

    void read_range(Split split, LazyScan& scan) const override {
      constexpr std::uint64_t block_rows = 4 * batch_rows;
      const std::vector<std::uint64_t>& starts = files_.starts_;
      for (std::uint64_t row = split.begin; row < split.end;) {
        const auto input =
            static_cast<std::size_t>(std::ranges::upper_bound(starts, row) - starts.begin()) - 1;
        const std::size_t count = std::min({block_rows, split.end - row, starts[input + 1] - row});
        if (wanted_[input]) {
          scan.emit(files_.read_block(input, row - starts[input], count, scan));
        }
        row += count;
      }
    }

    void finish() override {
      files_.close_files();
      expect_unchanged(files_.all_files(), host_);
    }

   private:
    const Hdf5Source& files_;
    Host& host_;
    std::vector<bool> wanted_;
  };

  std::vector<bool> files_for(const ScanRequest& request) const {
    std::vector<InputFile> files(inputs_.size());
    std::ranges::transform(inputs_, files.begin(), &Hdf5Input::file);
    return wanted_files(request, schema(), files);
  }

  std::vector<InputFile> all_files() const {
    const auto lock = lock_hdf5();
    std::vector<InputFile> all;
    for (const LinkedFiles& linked : linked_) {
      all.insert(all.end(), linked.files().begin(), linked.files().end());
    }
    return all;
  }

  // The library shares what it knows of an open file with whoever opens it next, changed or not.
  void close_files() const {
    const auto lock = lock_hdf5();
    open_.clear();
  }

  void with_columns(std::size_t input,
                    const std::function<void(const std::vector<StoredColumn>&)>& work) const {
    constexpr std::size_t most_open = 16;
    const auto lock = lock_hdf5();
    expect_as_listed(inputs_[input].file);  // The library may crash on what it does not expect.
    try {
      if (!open_.contains(input)) {
        if (open_.size() == most_open) {
          open_.erase(open_.begin());
        }
        open_.emplace(input, open_columns(inputs_[input], linked_[input]));
      }
      work(open_.at(input));
    } catch (const Error& error) {
      // A change explains any failure.
      std::ranges::for_each(linked_[input].files(), expect_as_listed);
      throw error.at(place_of(inputs_[input]));
    }
    expect_as_listed(inputs_[input].file);
  }

  static const StoredColumn& column_named(const std::vector<StoredColumn>& columns,
                                          const std::string& name) {
    const auto found = std::ranges::find_if(
        columns, [&](const StoredColumn& column) { return column.field().name == name; });
    return found != columns.end() ? *found
                                  : throw Error("there is no column " + in_quotes(name) +
                                                ", which the first file has");
  }

  void add_fields(const std::vector<StoredColumn>& columns) {
    for (std::size_t i = fields_.empty() ? 0 : columns.size(); i < columns.size(); ++i) {
      fields_.push_back(columns[i].field());
    }
    for (Field& field : fields_) {
      const Field& theirs = column_named(columns, field.name).field();
      if (field.type != theirs.type && field.type != Type::Null && theirs.type != Type::Null) {
        throw Error(fmt::format("the column {} is of type {} here, and {} in an earlier file",
                                in_quotes(field.name), type_name(theirs.type),
                                type_name(field.type)));
      }
      field.type = std::max(field.type, theirs.type);
      field.bits = std::max(field.bits, theirs.bits);
    }
    if (columns.size() != fields_.size()) {
      throw Error("it has more columns than the first file");
    }
  }

  Batch read_block(std::size_t input, std::uint64_t first, std::size_t count,
                   const Scan& scan) const {
    Batch rows(count);
    with_columns(input, [&](const std::vector<StoredColumn>& columns) {
      for (const Field& field : fields_) {
        if (!scan.needs(rows.columns().size())) {
          rows.add(nullptr);
        } else if (const StoredColumn& column = column_named(columns, field.name);
                   column.field().type == Type::Null) {
          rows.add(null_column(field.type, count));
        } else {
          rows.add(column.read(first, count));
        }
      }
    });
    for (std::size_t column = fields_.size(), end = schema().size(); column < end; ++column) {
      rows.add(scan.needs(column)
                   ? file_column(column - fields_.size(), inputs_[input].file.path, count)
                   : nullptr);
    }
    return rows;
  }

  std::vector<Hdf5Input> inputs_;
  std::vector<std::uint64_t> starts_ = {0};
  Schema fields_;
  // Under the library's lock:
  mutable std::vector<LinkedFiles> linked_;
  mutable std::map<std::size_t, std::vector<StoredColumn>> open_;
};

}  // namespace

std::shared_ptr<Source> hdf5_source(Host& host, std::vector<Hdf5Input> inputs) {
  return std::make_shared<Hdf5Source>(host, std::move(inputs));
}

}  // namespace quern::detail
