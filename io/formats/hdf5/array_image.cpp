#include <algorithm>
#include <cstring>

#include "formats/hdf5/arrays.h"
#include "formats/hdf5/attributes.h"

namespace quern::detail {
namespace {

constexpr std::string_view making_file = "make an HDF5 file";

hid_t number_type(const Element& element) {
  const bool is_signed = element.kind == Element::Kind::Signed;
  if (element.kind == Element::Kind::Float) {
    return element.width == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
  }
  switch (element.width) {
    case 1: return is_signed ? H5T_STD_I8LE : H5T_STD_U8LE;
    case 2: return is_signed ? H5T_STD_I16LE : H5T_STD_U16LE;
    case 4: return is_signed ? H5T_STD_I32LE : H5T_STD_U32LE;
    default: return is_signed ? H5T_STD_I64LE : H5T_STD_U64LE;
  }
}

Handle row_type(const ArrayShape& shape) {
  if (shape.elements[0].name.empty()) {
    return {H5Tcopy(number_type(shape.elements[0])), making_file};
  }
  Handle type(H5Tcreate(H5T_COMPOUND, shape.row_bytes()), making_file);
  std::size_t offset = 0;
  for (const Element& element : shape.elements) {
    checked(H5Tinsert(type.get(), element.name.c_str(), offset, number_type(element)), making_file);
    offset += element.width;
  }
  return type;
}

void add_array(hid_t file, const ArrayFileContent::Array& array) {
  const hsize_t rows = array.shape.rows;
  const hsize_t chunk_rows = array.shape.chunk_rows;
  const hsize_t most_rows = std::max(rows, chunk_rows);
  const Handle space(H5Screate_simple(1, &rows, &most_rows), making_file);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), making_file);
  checked(H5Pset_obj_track_times(creation.get(), false), making_file);
  checked(H5Pset_chunk(creation.get(), 1, &chunk_rows), making_file);
  checked(H5Pset_shuffle(creation.get()), making_file);
  checked(H5Pset_deflate(creation.get(), 1), making_file);
  Handle dataset(H5Dcreate2(file, array.path.c_str(), row_type(array.shape).get(), space.get(),
                            H5P_DEFAULT, creation.get(), H5P_DEFAULT),
                 making_file);
  hsize_t first = 0;
  for (const std::string& chunk : array.chunks) {
    checked(H5Dwrite_chunk(dataset.get(), H5P_DEFAULT, 0, &first, chunk.size(), chunk.data()),
            making_file);
    first += chunk_rows;
  }
  dataset.close(making_file);
}

// Has the library keep the file in `image`. H5Fget_file_image would copy it, and could do so
// only while it is open.
Handle access_to(Buffer& image) {
  using Operation = H5FD_file_image_op_t;
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void*, std::size_t size, Operation, void* buffer) -> void* {
    try {
      static_cast<Buffer*>(buffer)->resize(size);
      return static_cast<Buffer*>(buffer)->data();
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  callbacks.image_free = [](void*, Operation, void*) -> herr_t { return 0; };
  callbacks.udata_copy = [](void* buffer) { return buffer; };
  callbacks.udata_free = [](void*) -> herr_t { return 0; };
  callbacks.udata = &image;
  Handle access = file_access();
  checked(H5Pset_fapl_core(access.get(), 1 << 16, false), making_file);
  checked(H5Pset_file_image_callbacks(access.get(), &callbacks), making_file);
  checked(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V110, H5F_LIBVER_V110), making_file);
  return access;
}

}  // namespace

std::size_t ArrayShape::row_bytes() const {
  std::size_t bytes = 0;
  for (const Element& element : elements) {
    bytes += element.width;
  }
  return bytes;
}

Buffer file_image(const ArrayFileContent& content) {
  Buffer image;
  const auto lock = lock_hdf5();
  // No file can have this name, which the library tries to open first.
  Handle file(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access_to(image).get()),
              making_file);
  const Handle creation(H5Pcreate(H5P_GROUP_CREATE), making_file);
  checked(H5Pset_obj_track_times(creation.get(), false), making_file);
  for (const auto& [path, attributes] : content.groups) {
    const Handle group(path == "/" ? H5Gopen2(file.get(), "/", H5P_DEFAULT)
                                   : H5Gcreate2(file.get(), path.c_str(), H5P_DEFAULT,
                                                creation.get(), H5P_DEFAULT),
                       making_file);
    write_attributes(group.get(), attributes);
  }
  for (const ArrayFileContent::Array& array : content.arrays) {
    add_array(file.get(), array);
  }
  checked(H5Fflush(file.get(), H5F_SCOPE_LOCAL), making_file);
  const auto size =
      static_cast<std::size_t>(checked(H5Fget_file_image(file.get(), nullptr, 0), making_file));
  file.close(making_file);
  image.resize(std::min(size, image.size()));
  return image;
}

}  // namespace quern::detail
