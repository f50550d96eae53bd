#include "files/archives/members.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "columns/long_text.h"
#include "columns/names.h"
#include "files/decode.h"
#include "files/text.h"

namespace quern::detail {
namespace {

// The name that says how the whole is compressed.
std::string spelt_out(std::string_view path) {
  for (const auto& [brief, full] :
       {std::pair(".tgz", ".tar.gz"), {".tbz2", ".tar.bz2"}, {".txz", ".tar.xz"}}) {
    if (ends_with_ignoring_case(path, brief)) {
      return full;
    }
  }
  return std::string(path);
}

// Less "./" and a leading slash.
std::string plain_name(const std::string& name) {
  std::string plain;
  for (const std::filesystem::path& part : std::filesystem::path(name).relative_path()) {
    plain += part == "." || part.empty() ? "" : (plain.empty() ? "" : "/") + part.string();
  }
  return plain;
}

// As in a folder, what lies below the part that is named may be hidden.
bool is_chosen(const std::string& name, const std::string& pattern) {
  bool is_named = pattern.empty();
  std::filesystem::path start;
  for (const std::filesystem::path& part : std::filesystem::path(name)) {
    if (is_named && part != ".." && is_hidden(part.string())) {
      return false;
    }
    start /= part;
    is_named = is_named || start == pattern ||
               (!start.string().starts_with("__MACOSX") &&
                fnmatch(pattern.c_str(), start.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0);
  }
  return is_named;
}

// libarchive does not tell where a member's header is. It ends with two fields of stated lengths.
std::uint64_t zip_header_before(const Text& zip, std::uint64_t data_offset) {
  constexpr std::size_t fixed_bytes = 30;
  for (const std::uint64_t reach : {1U << 10, 1U << 18}) {
    const std::uint64_t begin = data_offset - std::min(data_offset, reach);
    const std::string bytes = zip.substr(begin, data_offset - begin);
    for (std::size_t at = bytes.size() - std::min(bytes.size(), fixed_bytes); at-- > 0;) {
      if (bytes.compare(at, 4, "PK\x03\x04") == 0 &&
          at + fixed_bytes + bits_at<std::uint16_t>(&bytes[at + 26]) +
                  bits_at<std::uint16_t>(&bytes[at + 28]) ==
              bytes.size()) {
        return begin + at;
      }
    }
  }
  throw Error("the archive is damaged: a member has no header");
}

// Zeros precede it if one archive was appended to another.
std::uint64_t tar_header_from(const Text& tar, std::uint64_t offset) {
  constexpr std::size_t block_bytes = 512;
  while (tar.substr(offset, 1) == std::string(1, '\0')) {
    offset += block_bytes;
  }
  return offset;
}

std::vector<ArchiveMember> chosen_members(const InputFile& archive) {
  const Unpacker::Kind kind = kind_of_archive(archive.path);
  const FileText bytes(archive, archive.size);
  const std::unique_ptr<Unpacker> pass =
      is_solid(archive.path) ? start_pass(archive) : std::make_unique<Unpacker>(kind, archive.path);
  const std::string pattern = plain_name(archive.member_pattern);
  std::vector<ArchiveMember> members;
  for (std::uint64_t number = 0; const auto entry = pass->next(); ++number) {
    const std::string name = plain_name(entry->name);
    refuse_table_log(pattern.find('*') == std::string::npos ? name : "");
    if (entry->is_folder || !is_chosen(name, pattern)) {
      continue;
    }
    if (!entry->is_file || entry->is_encrypted) {
      throw Error("the member " + in_quotes(name) +
                      (entry->is_encrypted ? " is encrypted" : " is a link or a device"),
                  "unpack the archive first");
    }
    members.push_back({name, entry->size,
                       is_solid(archive.path) ? number
                       : kind == Unpacker::Kind::Zip
                           ? zip_header_before(bytes, entry->data_offset)
                           : tar_header_from(bytes, entry->header_offset)});
  }
  pass->finish();
  return members;
}

}  // namespace

bool is_archive(std::string_view path) {
  return ends_with_ignoring_case(path, ".zip") ||
         ends_with_ignoring_case(uncompressed_name(spelt_out(path)), ".tar");
}

Unpacker::Kind kind_of_archive(std::string_view path) {
  return ends_with_ignoring_case(path, ".zip") ? Unpacker::Kind::Zip : Unpacker::Kind::Tar;
}

bool is_solid(std::string_view path) { return is_compressed(spelt_out(path)); }

std::unique_ptr<Unpacker> start_pass(const InputFile& archive) {
  return std::make_unique<Unpacker>(kind_of_archive(archive.path),
                                    decode(open_stream(archive), spelt_out(archive.path), "UTF-8"));
}

std::vector<ArchiveMember> list_members(const InputFile& archive) {
  std::vector<ArchiveMember> members;
  try {
    members = chosen_members(archive);
  } catch (const Error& error) {
    expect_as_listed(archive);
    throw error.at(printable(archive.path));
  }
  std::ranges::sort(members, {}, &ArchiveMember::name);
  if (const auto twin = std::ranges::adjacent_find(members, {}, &ArchiveMember::name);
      twin != members.end()) {
    throw Error(printable(archive.path) + " has more than one member " + in_quotes(twin->name),
                "unpack it first");
  }
  if (members.empty()) {
    throw Error("there are no files in " + printable(archive.path) +
                (archive.member_pattern.empty() ? "" : "/" + printable(archive.member_pattern)));
  }
  return members;
}

}  // namespace quern::detail
