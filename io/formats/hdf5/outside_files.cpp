#include "formats/hdf5/outside_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "files/reach.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view finding_files = "find a dataset's files";

// The library has filled in the environment's by now.
fs::path prefix_of(hid_t dataset, ssize_t (*get)(hid_t, char*, std::size_t)) {
  const Handle access(H5Dget_access_plist(dataset), finding_files);
  return fetch_text([&](char* out, std::size_t size) { return get(access.get(), out, size); });
}

}  // namespace

void add_external_files(hid_t dataset, LinkedFiles& files) {
  const Handle creation(H5Dget_create_plist(dataset), finding_files);
  const auto values = static_cast<hsize_t>(
      H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset), finding_files).get()));
  hsize_t left = values * H5Tget_size(Handle(H5Dget_type(dataset), finding_files).get());
  for (unsigned i = 0; left != 0; ++i) {
    std::array<char, PATH_MAX + 1> name{};
    off_t offset = 0;
    hsize_t room = 0;
    checked(H5Pget_external(creation.get(), i, PATH_MAX, name.data(), &offset, &room),
            finding_files);
    const std::string path = prefix_of(dataset, H5Pget_efile_prefix) / name.data();
    expect_readable(path);
    const hsize_t end = static_cast<hsize_t>(offset) + std::min(left, room);
    std::error_code failure;
    if (const std::uintmax_t size = fs::file_size(path, failure); failure || size < end) {
      throw Error(fmt::format("its values lie in {}, which {}", printable(path),
                              failure ? "cannot be read: " + failure.message()
                                      : fmt::format("has only {} of {} bytes", size, end)));
    }
    files.add(path);
    left -= std::min(left, room);
  }
}

std::optional<std::string> find_source_file(hid_t dataset, const std::string& holder,
                                            const std::string& name) {
  std::error_code ignored;
  fs::path wanted = name;
  if (name == "." || (wanted.is_absolute() && fs::is_regular_file(wanted, ignored))) {
    return name == "." ? holder : name;
  }
  wanted = wanted.is_absolute() ? wanted.filename() : wanted;
  std::vector<fs::path> folders;
  const char* listed = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(listed != nullptr ? listed : "");
  for (std::string folder; std::getline(list, folder, ':');) {
    folders.emplace_back(folder);
  }
  if (const fs::path prefix = prefix_of(dataset, H5Pget_virtual_prefix); !prefix.empty()) {
    folders.push_back(prefix);
  }
  folders.insert(folders.end(), {fs::path(holder).parent_path(), fs::path(),
                                 fs::canonical(holder, ignored).parent_path()});
  for (const fs::path& folder : folders) {
    if (fs::is_regular_file(folder / wanted, ignored)) {
      return folder / wanted;
    }
  }
  return std::nullopt;
}

}  // namespace quern::detail
