#include <map>

#include "formats/hdf5/arrays.h"
#include "formats/hdf5/attributes.h"
#include "formats/hdf5/deflate.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading_file = "read the file";

Element element_of(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const std::size_t width = H5Tget_size(type);
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT) ||
      (width != 1 && width != 2 && width != 4 && width != 8)) {
    throw Error("an array does not hold plain numbers");
  }
  return {kind == H5T_FLOAT                ? Element::Kind::Float
          : H5Tget_sign(type) == H5T_SGN_2 ? Element::Kind::Signed
                                           : Element::Kind::Unsigned,
          width};
}

std::vector<Element> elements_of(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND) {
    return {element_of(type)};
  }
  std::vector<Element> elements;
  const auto count = static_cast<unsigned>(checked(H5Tget_nmembers(type), reading_file));
  for (unsigned member = 0; member < count; ++member) {
    elements.push_back(element_of(Handle(H5Tget_member_type(type, member), reading_file).get()));
    elements.back().name = member_name(type, member);
  }
  return elements;
}

// The library counts what it caches by its size in the file, and takes many times that. Left
// alone, it grows the cache to 32 MiB for a file of many columns, which are each read once.
void limit_metadata_cache(hid_t access) {
  H5AC_cache_config_t config{};
  config.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  checked(H5Pget_mdc_config(access, &config), reading_file);
  config.set_initial_size = true;
  config.initial_size = config.min_size = config.max_size = 512 << 10;
  checked(H5Pset_mdc_config(access, &config), reading_file);
}

}  // namespace

struct ArrayFile::Handles {
  /// Opens the array if it is closed. Needs the lock.
  hid_t array(std::size_t number) {
    constexpr std::size_t most_open = 256;  // Each takes tens of KiB.
    if (const auto found = open_arrays.find(number); found != open_arrays.end()) {
      return found->second.get();
    }
    if (open_arrays.size() == most_open) {
      // A scan cycles through its columns, so closing the oldest would keep none for long enough.
      open_arrays.erase(std::prev(open_arrays.end()));
    }
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS), reading_file);
    checked(H5Pset_chunk_cache(access.get(), 0, 0, 0), reading_file);
    Handle opened(H5Dopen2(file.get(), paths[number].c_str(), access.get()), reading_file);
    return open_arrays.emplace(number, std::move(opened)).first->second.get();
  }

  Handle file;
  int descriptor = -1;
  std::vector<std::string> paths;
  std::map<std::size_t, Handle> open_arrays;
};

ArrayFile::ArrayFile(const std::string& path) : handles_(std::make_unique<Handles>()) {
  const auto lock = lock_hdf5();
  constexpr std::string_view opening = "open the file";
  const Handle access = file_access();
  checked(H5Pset_fapl_sec2(access.get()), opening);
  limit_metadata_cache(access.get());
  handles_->file = Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get()), opening);
  void* descriptor = nullptr;
  checked(H5Fget_vfd_handle(handles_->file.get(), access.get(), &descriptor), opening);
  handles_->descriptor = *static_cast<int*>(descriptor);
}

ArrayFile::~ArrayFile() = default;

int ArrayFile::descriptor() const { return handles_->descriptor; }

bool ArrayFile::has(const std::string& path) const {
  const auto lock = lock_hdf5();
  return checked(H5Lexists(handles_->file.get(), path.c_str(), H5P_DEFAULT), reading_file) > 0;
}

Attributes ArrayFile::attributes(const std::string& group) const {
  const auto lock = lock_hdf5();
  return read_attributes(
      Handle(H5Gopen2(handles_->file.get(), group.c_str(), H5P_DEFAULT), reading_file).get());
}

std::size_t ArrayFile::open(const std::string& path, ArrayShape& shape) {
  const auto lock = lock_hdf5();
  const std::size_t number = handles_->paths.size();
  handles_->paths.push_back(path);
  const hid_t array = handles_->array(number);
  hsize_t chunk_rows = 0;
  if (H5Pget_chunk(Handle(H5Dget_create_plist(array), reading_file).get(), 1, &chunk_rows) != 1) {
    throw Error("an array is not a list in chunks");
  }
  const hssize_t rows = checked(
      H5Sget_simple_extent_npoints(Handle(H5Dget_space(array), reading_file).get()), reading_file);
  shape = {elements_of(Handle(H5Dget_type(array), reading_file).get()),
           static_cast<std::uint64_t>(rows), chunk_rows};
  return number;
}

void ArrayFile::close(std::size_t array) {
  const auto lock = lock_hdf5();
  handles_->open_arrays.erase(array);
}

std::size_t ArrayFile::read_chunk(std::size_t array, std::uint64_t first_row,
                                  Buffer& planes) const {
  Buffer stored;
  {
    const auto lock = lock_hdf5();
    const hid_t id = handles_->array(array);
    const hsize_t offset = first_row;
    hsize_t size = 0;
    std::uint32_t skipped_filters = 0;
    checked(H5Dget_chunk_storage_size(id, &offset, &size), reading_file);
    stored.resize(size);
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = stored.size();
    checked(H5Dread_chunk2(id, H5P_DEFAULT, &offset, &skipped_filters, stored.data(), &room),
            reading_file);
#else
    checked(H5Dread_chunk(id, H5P_DEFAULT, &offset, &skipped_filters, stored.data()), reading_file);
#endif
  }
  if (!inflate_chunk(stored, planes)) {
    throw Error("a chunk fails its checksum");
  }
  return stored.size();
}

}  // namespace quern::detail
