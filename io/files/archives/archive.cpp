#include "files/archives/archive.h"

#include <algorithm>

#include "files/sharing.h"

namespace quern::detail {
namespace {

// Threads ask for neighbouring members in any order.
constexpr std::uint64_t lag_bytes = 8 << 20;

class KeptStream final : public ByteStream {
 public:
  explicit KeptStream(std::shared_ptr<const Buffer> bytes) : bytes_(std::move(bytes)) {}

  std::size_t read(char* out, std::size_t count) override {
    count = std::string_view(bytes_->data(), bytes_->size()).copy(out, count, position_);
    position_ += count;
    return count;
  }
  std::uint64_t position() const override { return position_; }

 private:
  std::shared_ptr<const Buffer> bytes_;
  std::uint64_t position_ = 0;
};

}  // namespace

/// The members that an input's solid archives keep in memory, by their starts. For many threads.
class MemberCache {
 public:
  explicit MemberCache(std::uint64_t budget) : budget_(budget) {}

  bool is_due(std::uint64_t start, std::uint64_t end, std::uint64_t now) const {
    return start + lag_bytes >= now && end + lag_bytes <= now + budget_;
  }

  std::shared_ptr<const Buffer> find(std::uint64_t start) const {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(start);
    return found != kept_.end() ? found->second : nullptr;
  }

  void add(std::uint64_t start, const std::shared_ptr<const Buffer>& bytes, std::uint64_t now) {
    const std::scoped_lock lock(mutex_);
    bytes_ += kept_.emplace(start, bytes).second ? bytes->size() : 0;
    while (bytes_ > budget_) {
      const auto least_due =
          kept_.begin()->first + lag_bytes < now ? kept_.begin() : std::prev(kept_.end());
      bytes_ -= least_due->second->size();
      kept_.erase(least_due);
    }
  }

 private:
  std::uint64_t budget_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<const Buffer>> kept_;
  std::uint64_t bytes_ = 0;
};

/// Has a pass to itself while it reads a large member.
class Archive::Borrower final : public ByteStream {
 public:
  Borrower(Archive& archive, Pass pass, std::size_t member)
      : archive_(archive),
        pass_(std::move(pass)),
        member_(member),
        bytes_(entry_stream(pass_, archive.members_[member].size, true)) {}
  Borrower(const Borrower&) = delete;
  Borrower& operator=(const Borrower&) = delete;
  ~Borrower() override {
    const std::scoped_lock lock(archive_.mutex_);
    if (is_sound_) {
      archive_.put_back(std::move(pass_), member_);
    }
  }

  std::size_t read(char* out, std::size_t count) override {
    is_sound_ = false;
    count = bytes_->read(out, count);
    is_sound_ = true;
    return count;
  }
  std::uint64_t position() const override { return bytes_->position(); }

 private:
  Archive& archive_;
  Pass pass_;
  std::size_t member_;
  StreamPtr bytes_;
  bool is_sound_ = true;
};

Archive::Archive(InputFile file, std::vector<ArchiveMember> members,
                 std::shared_ptr<MemberCache> cache, std::uint64_t start)
    : file_(std::move(file)),
      members_(std::move(members)),
      cache_(std::move(cache)),
      starts_{start} {
  for (const ArchiveMember& member : members_) {
    by_place_[member.place] = starts_.size() - 1;
    starts_.push_back(starts_.back() + member.size + 1);
  }
}

StreamPtr Archive::open(std::size_t member) {
  constexpr std::uint64_t small_bytes = 1 << 20;
  const auto& [name, size, place] = members_[member];
  if (!is_solid(file_.path)) {
    return entry_stream(
        std::make_shared<Unpacker>(kind_of_archive(file_.path), open_stream(file_, place)), size);
  }
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Buffer> bytes = cache_->find(starts_[member]);
  if (!bytes) {
    Pass pass = pass_at(member);
    if (size > small_bytes) {
      return std::make_unique<Borrower>(*this, std::move(pass), member);
    }
    bytes = keep(pass, member, member);
    put_back(std::move(pass), member);
  }
  return std::make_unique<KeptStream>(std::move(bytes));
}

Archive::Pass Archive::pass_at(std::size_t member) {
  const std::uint64_t place = members_[member].place;
  Pass pass;
  std::uint64_t met = 0;
  if (auto nearest = idle_.upper_bound(place); nearest != idle_.begin()) {
    std::tie(met, pass) = *--nearest;
    idle_.erase(nearest);
  } else {
    idle_.erase(idle_.empty() ? nearest : std::prev(idle_.end()), idle_.end());
    pass = start_pass(file_);
  }
  for (; pass->next(); ++met) {
    if (met == place) {
      return pass;
    }
    if (const auto other = by_place_.find(met);
        other != by_place_.end() && !cache_->find(starts_[other->second]) &&
        cache_->is_due(starts_[other->second], starts_[other->second + 1], starts_[member])) {
      keep(pass, other->second, member);
    }
  }
  throw Error("the archive changed while it was being read");
}

std::shared_ptr<const Buffer> Archive::keep(const Pass& pass, std::size_t member,
                                            std::size_t wanted) {
  const auto bytes = std::make_shared<const Buffer>(
      read_all(*entry_stream(pass, members_[member].size, true), members_[member].size));
  cache_->add(starts_[member], bytes, starts_[wanted]);
  return bytes;
}

void Archive::put_back(Pass pass, std::size_t member) {
  if (member != by_place_.rbegin()->second) {
    idle_.emplace(members_[member].place + 1, std::move(pass));
  }
}

std::vector<InputFile> with_members(Host& host, std::vector<InputFile> files) {
  const auto has_members = [](const InputFile& file) {
    return file.is_regular && is_archive(file.path);
  };
  if (std::ranges::none_of(files, has_members)) {
    return files;
  }
  const std::vector<Bytes> lists = share_results(host, files.size(), [&](std::size_t i) {
    Bytes list;
    for (const ArchiveMember& member :
         has_members(files[i]) ? list_members(files[i]) : std::vector<ArchiveMember>()) {
      put_text(list, member.name);
      put(list, std::array{member.size, member.place});
    }
    return list;
  });
  const auto cache = std::make_shared<MemberCache>(
      2 * lag_bytes + std::min<std::uint64_t>(host.settings().memory / 8, 1 << 30));
  std::vector<InputFile> all;
  std::uint64_t start = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::vector<ArchiveMember> members;
    for (WireReader in(lists[i]); !in.done();) {
      members.push_back(
          {std::string(in.get_text()), in.get<std::uint64_t>(), in.get<std::uint64_t>()});
    }
    if (members.empty()) {
      all.push_back(std::move(files[i]));
      continue;
    }
    const auto archive = std::make_shared<Archive>(files[i], std::move(members), cache, start);
    start = archive->end();
    for (std::size_t number = 0; const ArchiveMember& member : archive->members()) {
      InputFile& file = all.emplace_back(files[i]);
      file.path += "/" + member.name;
      file.size = member.size;
      file.archive = archive;
      file.member = number++;
    }
  }
  return all;
}

}  // namespace quern::detail
