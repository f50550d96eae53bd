#include "files/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>

#include "files/output_file.h"
#include "files/output_stream.h"
#include "files/reach.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

using IsInput = std::function<bool(const std::string&)>;

/// One of the two is set.
struct Target {
  std::string file;
  Descriptor stream;
};

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// The descriptor of this process that a path such as /dev/fd/1 stands for.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  const auto number = parse_integer(path.filename().string());
  if (number && fs::is_symlink(path, ignored) &&
      fs::equivalent(folder_of(path), "/proc/self/fd", ignored)) {
    return static_cast<int>(*number);
  }
  return std::nullopt;
}

// Unlike fs::canonical, this follows a link to a file that does not exist yet, and it stops at a
// descriptor: the file behind /dev/stdout is the shell's, and must not be replaced.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links && !descriptor_named(path); ++links) {
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(path, is_no_link);
    if (is_no_link) {
      break;
    }
    path = path.parent_path() / next;
  }
  return path;
}

Target stream_target(int descriptor) {
  if (descriptor < 0) {
    throw system_error("cannot open the output");
  }
  return {{}, Descriptor(descriptor)};
}

Target inherited(int descriptor) { return stream_target(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

void refuse_input(const std::string& path, const IsInput& is_input) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && is_input(path)) {
    throw Error("the output is also an input", "write to another file, outside any input folder");
  }
}

Target find_target(const std::string& path, const IsInput& is_input) {
  refuse_input(path == "-" ? "/dev/stdout" : path, is_input);
  if (path == "-") {
    return inherited(STDOUT_FILENO);
  }
  expect_writable(path);
  const fs::path file = follow_links(path);
  if (const auto descriptor = descriptor_named(file)) {
    return inherited(*descriptor);
  }
  struct stat status = {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) {
    throw system_error("cannot open the output");
  }
  if (S_ISDIR(status.st_mode)) {
    throw Error("the output is a folder", "name a file in it");
  }
  if (exists && !S_ISREG(status.st_mode)) {
    return stream_target(open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  }
  // A rename would get past the file's own protection.
  if (exists && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw system_error("cannot replace the output");
  }
  if (std::error_code ignored; !fs::is_directory(folder_of(file), ignored)) {
    throw Error("there is no folder " + in_quotes(folder_of(file).string()), "create it first");
  }
  return {fs::absolute(file).string(), Descriptor()};
}

}  // namespace

std::unique_ptr<Destination> open_destination(Host& host, const std::string& path,
                                              const IsInput& is_input) {
  const std::string name = path == "-" ? "standard output" : path;
  Target target;
  if (host.rank() == 0) {
    try {
      target = find_target(path, is_input);
    } catch (const Error& error) {
      throw error.at(name);
    }
  }
  const std::string file = host.broadcast(target.file);
  return file.empty() ? output_stream(std::move(target.stream), name)
                      : output_file(host, file, name);
}

}  // namespace quern::detail
