#include "formats/hdf5/linked_files.h"

#include <fcntl.h>

#include <array>

#include "columns/descriptor.h"
#include "files/reach.h"

namespace quern::detail {
namespace {

// A writer raises a flag in the superblock until it closes the file, but the library heeds that
// only in its newest format. Its oldest releases left the two lowest flags raised for good.
void expect_closed(const std::string& path) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::array<char, 24> block{};
  for (std::uint64_t at = 0; file.read_at(at, block.data(), block.size());
       at = at == 0 ? 512 : 2 * at) {
    if (std::string_view(block.data(), signature.size()) != signature) {
      continue;
    }
    const char version = block[8];
    if ((block[version < 2 ? 20 : 11] & 3) == 1) {
      throw Error("the file is still being written, or its writer ended without closing it",
                  "wait for the writer; if it is gone and had written all, run h5clear -s FILE");
    }
    return;
  }
}

}  // namespace

void LinkedFiles::add(const std::string& path) {
  if (!paths_.contains(path)) {
    files_.push_back(list_inputs({path == "-" ? "./-" : path}).front());
    paths_.insert(path);
  }
}

Handle LinkedFiles::open(const std::string& path) {
  add(path);
  expect_closed(path);
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access().get()), "open it as HDF5"};
}

std::string LinkedFiles::add_holder(hid_t object) {
  std::string path =
      fetch_text([&](char* out, std::size_t size) { return H5Fget_name(object, out, size); });
  if (!paths_.contains(path)) {
    expect_readable(path);
    try {
      expect_closed(path);
    } catch (const Error& error) {
      throw error.at(path);
    }
    add(path);
  }
  return path;
}

}  // namespace quern::detail
