#include "support/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/world.h"

namespace quern::test {
namespace {

std::vector<std::string>& made_folders() {
  static std::vector<std::string> folders;
  return folders;
}

}  // namespace

std::string temp_folder() {
  std::string path = std::filesystem::temp_directory_path() / "quern-test-XXXXXX";
  if (world_rank() == 0) {
    if (mkdtemp(path.data()) == nullptr) {
      throw std::runtime_error("cannot make " + path);
    }
    made_folders().push_back(path);
  }
  return from_rank_0(path);
}

std::string temp_file(std::string_view bytes, std::string_view name) {
  std::string path = std::filesystem::path(temp_folder()) / name;
  write_file(path, bytes);
  return path;
}

void write_file(const std::string& path, std::string_view bytes) {
  meet();  // Another rank may still be reading the old bytes.
  if (world_rank() == 0) {
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
      throw std::runtime_error("cannot write " + path);
    }
  }
  meet();
}

std::string read_file(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path);
  }
  return bytes;
}

void remove_temp_files() {
  for (const std::string& folder : std::exchange(made_folders(), {})) {
    std::filesystem::remove_all(folder);
  }
}

}  // namespace quern::test
