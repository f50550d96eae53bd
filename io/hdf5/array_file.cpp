#include <deque>

#include "hdf5/arrays.h"
#include "hdf5/attributes.h"
#include "hdf5/deflate.h"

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

}  // namespace

struct ArrayFile::Handles {
  Handle file;
  int descriptor = -1;
  std::deque<Handle> arrays;
};

ArrayFile::ArrayFile(const std::string& path) : handles_(std::make_unique<Handles>()) {
  const auto lock = lock_hdf5();
  constexpr std::string_view opening = "open the file";
  const Handle access = file_access();
  checked(H5Pset_fapl_sec2(access.get()), opening);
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
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), reading_file);
  checked(H5Pset_chunk_cache(access.get(), 0, 0, 0), reading_file);
  Handle array(H5Dopen2(handles_->file.get(), path.c_str(), access.get()), reading_file);
  hsize_t chunk_rows = 0;
  if (H5Pget_chunk(Handle(H5Dget_create_plist(array.get()), reading_file).get(), 1, &chunk_rows) !=
      1) {
    throw Error("an array is not a list in chunks");
  }
  const hssize_t rows =
      checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(array.get()), reading_file).get()),
              reading_file);
  shape = {elements_of(Handle(H5Dget_type(array.get()), reading_file).get()),
           static_cast<std::uint64_t>(rows), chunk_rows};
  handles_->arrays.push_back(std::move(array));
  return handles_->arrays.size() - 1;
}

std::size_t ArrayFile::read_chunk(std::size_t array, std::uint64_t first_row,
                                  Buffer& planes) const {
  Buffer stored;
  {
    const auto lock = lock_hdf5();
    const hid_t id = handles_->arrays[array].get();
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
