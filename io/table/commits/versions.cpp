#include "table/commits/versions.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <utility>

#include "kernels/parse_value.h"
#include "table/commits/manifest_text.h"

namespace quern::detail {
namespace {

std::string latest_name() { return fmt::format("{}/latest", TableFolder::manifests); }

std::uint64_t number_in(std::string_view text) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(parse_integer(text).value_or(0), 0));
}

// The note of the latest version lags if its writer was killed, and a listing may be cached. But
// without the note, the loss of the newest manifest would pass for the version before.
std::uint64_t newest_version(const TableFolder& folder) {
  const std::string note = folder.read(latest_name()).value_or("");
  std::uint64_t version = number_in(std::string_view(note).substr(0, note.find('\n')));
  std::error_code failure;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.path_of(TableFolder::manifests), failure)) {
    version = std::max(version, entry.path().extension() == ".jsonl"
                                    ? number_in(entry.path().stem().string())
                                    : 0);
  }
  if (failure) {
    throw Error("cannot list the manifests: " + failure.message()).at(printable(folder.path()));
  }
  while (access(folder.path_of(manifest_name(version + 1)).c_str(), F_OK) == 0) {
    ++version;
  }
  return version;
}

std::pair<std::uint64_t, std::string> newest_text(const TableFolder& folder) {
  for (std::uint64_t version = folder.has_manifests() ? newest_version(folder) : 0; version != 0;) {
    std::optional<std::string> text = folder.read(manifest_name(version));
    if (text && !text->empty()) {
      return {version, std::move(*text)};
    }
    if (const std::uint64_t tried = std::exchange(version, newest_version(folder));
        version <= tried) {
      throw Error(text ? "the manifest is damaged: it is empty"
                       : "the table's newest manifest is missing")
          .at(printable(folder.path_of(manifest_name(tried))));
    }
  }
  return {0, ""};
}

Manifest parse(const TableFolder& folder, std::uint64_t version, std::string_view text) {
  try {
    Manifest manifest = version != 0 ? parse_manifest(text) : Manifest();
    if (manifest.version != version) {
      throw Error(fmt::format("the manifest is that of version {}", manifest.version));
    }
    return manifest;
  } catch (const Error& error) {
    throw error.at(printable(folder.path_of(manifest_name(version))));
  }
}

}  // namespace

std::string manifest_name(std::uint64_t version) {
  return fmt::format("{}/{}.jsonl", TableFolder::manifests, version);
}

Manifest read_newest(const TableFolder& folder) {
  const auto [version, text] = newest_text(folder);
  return parse(folder, version, text);
}

Manifest share_newest(Cluster& cluster, const TableFolder& folder) {
  auto [version, text] =
      cluster.rank() == 0 ? newest_text(folder) : std::pair<std::uint64_t, std::string>();
  version = cluster.max(version);
  return parse(folder, version, cluster.broadcast(std::move(text)));
}

void expect_table(const Manifest& manifest, const TableFolder& folder) {
  if (manifest.version == 0) {
    throw Error(folder.has_manifests() ? "no import into this table has finished"
                                       : "there is no table here",
                operation("import_into") + " makes one")
        .at(printable(folder.path()));
  }
}

// An old manifest is emptied and not removed, or a slow writer could commit its number again.
void supersede(const TableFolder& folder, std::uint64_t version, const std::string& token) {
  const std::string draft = fmt::format("{}/{}-note.tmp", TableFolder::manifests, token);
  const auto replace = [&](const std::string& name, std::string_view bytes) {
    folder.write(draft, bytes);
    return std::rename(folder.path_of(draft).c_str(), folder.path_of(name).c_str()) == 0;
  };
  try {
    if (replace(latest_name(), fmt::format("{}\n", version)) &&
        (version == 1 || replace(manifest_name(version - 1), ""))) {
      return;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the draft goes below.
  }
  unlink(folder.path_of(draft).c_str());
}

}  // namespace quern::detail
