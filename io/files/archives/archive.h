#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "files/archives/members.h"

namespace quern::detail {

class MemberCache;

/// Opens the members of one archive, in any order. For many threads.
///
/// In a solid archive a pass goes on from member to member, and starts anew for one that lies
/// behind it. It keeps those that it meets on the way, if they are due soon.
class Archive {
 public:
  /// `start` is that of its first member, with all of an input's laid end to end in reading order.
  Archive(InputFile file, std::vector<ArchiveMember> members, std::shared_ptr<MemberCache> cache,
          std::uint64_t start);

  const InputFile& file() const { return file_; }
  const std::vector<ArchiveMember>& members() const { return members_; }
  std::uint64_t end() const { return starts_.back(); }

  StreamPtr open(std::size_t member);

 private:
  class Borrower;
  using Pass = std::shared_ptr<Unpacker>;

  Pass pass_at(std::size_t member);
  std::shared_ptr<const Buffer> keep(const Pass& pass, std::size_t member, std::size_t wanted);
  void put_back(Pass pass, std::size_t member);

  InputFile file_;
  std::vector<ArchiveMember> members_;
  std::shared_ptr<MemberCache> cache_;
  std::vector<std::uint64_t> starts_;
  std::map<std::uint64_t, std::size_t> by_place_;

  std::mutex mutex_;
  /// By how many entries they have met. There are several if large members were open at once.
  std::multimap<std::uint64_t, Pass> idle_;
};

/// `files`, with its members in the place of each archive. Collective.
std::vector<InputFile> with_members(Host& host, std::vector<InputFile> files);

}  // namespace quern::detail
