#include "table/commits/claims.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "table/commits/versions.h"

namespace quern::detail {
namespace {

namespace fs = std::filesystem;

// A token is three fields of 8 hex digits: the machine, the process, and chance.
constexpr std::size_t field_size = 8;
constexpr std::size_t token_size = 3 * field_size;

// Stands for the set of processes that this one can see.
std::string machine_field() {
  std::string identity;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), identity);
  std::error_code ignored;
  identity += fs::read_symlink("/proc/self/ns/pid", ignored).string();
  return fmt::format("{:08x}", XXH32(identity.data(), identity.size(), 0));
}

std::string claim_name(std::string_view token) {
  return fmt::format("{}/{}.claim", TableFolder::manifests, token);
}

// Empty for a file that no writer made.
std::string token_of(const fs::path& file) {
  const std::string name = file.filename().string();
  const bool is_ours =
      name.find_first_not_of("0123456789abcdef") == token_size &&
      (name.ends_with(".h5") || name.ends_with(".tmp") || name.ends_with(".claim"));
  return is_ours ? name.substr(0, token_size) : "";
}

bool has_ended(const std::string& token) {
  const auto process =
      static_cast<pid_t>(std::stoul(token.substr(field_size, field_size), nullptr, 16));
  return token.starts_with(machine_field()) && process > 0 && kill(process, 0) != 0 &&
         errno == ESRCH;
}

// Adds a folder after those in it. One that goes meanwhile is no matter.
void list_own(const TableFolder& table, const std::string& prefix, std::vector<std::string>& files,
              std::vector<std::string>& folders) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(table.path_of(prefix), ignored)) {
    const std::string name = entry.path().filename().string();
    const bool is_partition = name.find('=') != std::string::npos;
    if ((is_partition || name == TableFolder::manifests) &&
        fs::is_directory(entry.symlink_status(ignored))) {
      list_own(table, prefix + name + "/", files, folders);
      if (is_partition) {
        folders.push_back(prefix + name);
      }
    } else if (!token_of(name).empty()) {
      files.push_back(prefix + name);
    }
  }
}

}  // namespace

Claim::Claim(const TableFolder& folder)
    : folder_(folder),
      token_(fmt::format("{}{:08x}{:08x}", machine_field(), getpid(), std::random_device()())),
      file_(folder.create_file(claim_name(token_))) {}

Claim::~Claim() {
  file_ = Descriptor();
  unlink(folder_.path_of(claim_name(token_)).c_str());
}

void Claim::renew() const { futimens(file_.get(), nullptr); }

bool Claim::commit(std::uint64_t version, std::string_view text) const {
  const std::string claim = folder_.path_of(claim_name(token_));
  const std::string manifest = folder_.path_of(manifest_name(version));
  if (ftruncate(file_.get(), 0) != 0) {
    throw system_error("cannot write").at(printable(claim));
  }
  folder_.fill(file_, claim_name(token_), text);
  if (link(claim.c_str(), manifest.c_str()) != 0) {
    const int cause = errno;
    // Over NFS, a link may be made and its answer lost.
    if (std::error_code ignored; !fs::equivalent(claim, manifest, ignored)) {
      if (cause == EEXIST) {
        return false;
      }
      errno = cause;
      throw(cause == ENOENT
                ? Error("a clean-up took this writer for dead, so it has changed nothing",
                        "run it again")
                : system_error("cannot commit"))
          .at(printable(folder_.path()));
    }
  }
  try {
    folder_.sync_names({manifest_name(version)});
  } catch (const Error& error) {
    throw error.at("the change is made, but may not survive a crash");
  }
  return true;
}

bool revoke_dead_claims(const TableFolder& folder, std::chrono::seconds patience) {
  bool has_revoked = false;
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder.path_of(TableFolder::manifests), ignored)) {
    const std::string token = token_of(entry.path());
    struct stat status {};
    if (!token.empty() && entry.path().extension() == ".claim" &&
        stat(entry.path().c_str(), &status) == 0 &&
        (has_ended(token) || std::time(nullptr) - status.st_mtime >= patience.count())) {
      has_revoked = unlink(entry.path().c_str()) == 0 || has_revoked;
    }
  }
  return has_revoked;
}

// The order matters. A file that was listed had a claim before. If that is gone afterwards, its
// writer has either committed, which the manifest shows after that, or never will.
void remove_leftovers(const TableFolder& folder) {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  list_own(folder, "", files, folders);
  std::erase_if(files, [&](const std::string& name) {
    return access(folder.path_of(claim_name(token_of(name))).c_str(), F_OK) == 0 || errno != ENOENT;
  });
  const Manifest newest = read_newest(folder);
  std::set<std::string> needed;
  for (const StoredFile& file : newest.files()) {
    needed.insert(file.path);
  }
  for (const RetiredFile& file : newest.retired) {
    needed.insert(file.path);
  }
  for (const std::string& name : files) {
    if (!needed.contains(name)) {
      unlink(folder.path_of(name).c_str());
    }
  }
  for (const std::string& name : folders) {
    rmdir(folder.path_of(name).c_str());
  }
}

}  // namespace quern::detail
