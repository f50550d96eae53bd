#include "files/agreement.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "columns/descriptor.h"
#include "columns/dictionary.h"
#include "connector/host.h"
#include "files/archives/archive.h"

namespace quern::detail {
namespace {

// A file's size and a hash of a few places in it. Its time would tell copies apart.
std::string glance_at(const std::string& path) {
  constexpr std::uint64_t places = 4;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    return system_error("nothing").what();
  }
  const auto size = static_cast<std::uint64_t>(status.st_size);
  const std::uint64_t each = std::min<std::uint64_t>(size, 4096);
  std::string sample(places * each, '\0');
  for (std::uint64_t i = 0; i < places; ++i) {
    if (!file.read_at((size - each) * i / (places - 1), &sample[i * each], each)) {
      return fmt::format("{} bytes", size);
    }
  }
  return fmt::format("{} bytes with the hash {:08x}", size, hash_text(sample) >> 32);
}

// All ranks look at a few files, as a look at all would take ranks times files.
void expect_same_files(Host& host, const std::vector<InputFile>& files) {
  constexpr std::size_t most = 8;
  const std::size_t count = host.ranks() > 1 ? std::min(files.size(), most) : 0;
  std::vector<std::pair<const InputFile&, std::string>> glances;
  Bytes bytes;
  for (std::size_t i = 0; i < count; ++i) {
    const InputFile& file = files[(files.size() - 1) * i / std::max<std::size_t>(count - 1, 1)];
    put_text(bytes, glances.emplace_back(file, file.is_regular ? glance_at(file.path) : "").second);
  }
  bytes = host.broadcast(std::move(bytes));
  for (WireReader in(bytes); const auto& [file, own] : glances) {
    if (const std::string_view first = in.get_text(); own != first) {
      throw Error(
          fmt::format("the ranks see different files at {}: rank 0 finds {}, but rank {} on "
                      "{} finds {}",
                      printable(file.path), first, host.rank(), host.node_name(), own),
          "put the input on a file system that all ranks share");
    }
  }
}

}  // namespace

std::vector<InputFile> share_listing(Host& host, const std::vector<std::string>& inputs) {
  std::vector<InputFile> files = host.rank() == 0 ? list_inputs(inputs) : std::vector<InputFile>();
  Bytes bytes;
  for (const InputFile& file : files) {
    put_text(bytes, file.path);
    put(bytes, file.size);
    put(bytes, std::array{file.is_regular, file.is_repeat, file.is_standard_input});
    put(bytes, file.watch ? file.watch->listed() : FileState());
    put(bytes, file.input);
    put_text(bytes, file.member_pattern);
  }
  bytes = host.broadcast(std::move(bytes));
  for (WireReader in(bytes); host.rank() != 0 && !in.done();) {
    files.push_back({std::string(in.get_text()), in.get<std::uint64_t>(), in.get<bool>(),
                     in.get<bool>(), in.get<bool>()});
    if (const auto listed = in.get<FileState>(); files.back().is_regular) {
      files.back().watch = std::make_shared<FileWatch>(listed, FileWatch::Witness::OtherRank);
    }
    files.back().input = in.get<std::size_t>();
    files.back().member_pattern = in.get_text();
  }
  expect_same_files(host, files);
  return with_members(host, std::move(files));
}

}  // namespace quern::detail
