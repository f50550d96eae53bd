#pragma once

// An archive is read as a folder. A member's name is only ever a label, and never a path to open.

#include <cstdint>
#include <string>
#include <vector>

#include "files/archives/unpacker.h"
#include "files/listing.h"

namespace quern::detail {

struct ArchiveMember {
  std::string name;
  std::uint64_t size = 0;
  /// Where a pass may begin in order to meet it first; in a solid archive, how many entries
  /// precede it.
  std::uint64_t place = 0;
};

bool is_archive(std::string_view path);
Unpacker::Kind kind_of_archive(std::string_view path);

/// Whether it is compressed as a whole, so that it can be read only from its start.
bool is_solid(std::string_view path);

/// A pass from its first entry.
std::unique_ptr<Unpacker> start_pass(const InputFile& archive);

/// Sorted by name: those that `archive.member_pattern` names, less the hidden ones.
std::vector<ArchiveMember> list_members(const InputFile& archive);

}  // namespace quern::detail
