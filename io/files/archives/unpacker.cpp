#include "files/archives/unpacker.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <array>
#include <clocale>
#include <utility>

namespace quern::detail {
namespace {

// The library converts names to the thread's locale, and drops those that it cannot.
int next_header_in_utf8(archive* from, archive_entry*& entry, std::string& name) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int status = archive_read_next_header(from, &entry);
  const char* text =
      status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(entry) : nullptr;
  uselocale(before);
  name = text != nullptr ? text : "";
  return status;
}

class EntryStream final : public ByteStream {
 public:
  EntryStream(std::shared_ptr<Unpacker> unpacker, std::optional<std::uint64_t> size,
              bool is_at_entry)
      : unpacker_(std::move(unpacker)), size_(size), has_begun_(is_at_entry) {}

  std::size_t read(char* out, std::size_t count) override {
    if (ready_.empty() && !is_over_) {
      ready_ = std::exchange(has_begun_, true) || unpacker_->next() ? unpacker_->read() : "";
      is_over_ = ready_.empty();
      if (is_over_ && !size_) {
        unpacker_->finish();
      } else if (size_ && (is_over_ ? given_ != size_ : given_ + ready_.size() > size_)) {
        throw Error("the archive is damaged: this member has another size than it is listed with");
      }
    }
    const std::size_t got = ready_.copy(out, count);
    ready_.remove_prefix(got);
    given_ += got;
    return got;
  }

  std::uint64_t position() const override { return size_ ? given_ : unpacker_->position(); }

 private:
  std::shared_ptr<Unpacker> unpacker_;
  std::optional<std::uint64_t> size_;
  bool has_begun_;
  bool is_over_ = false;
  std::string_view ready_;
  std::uint64_t given_ = 0;
};

}  // namespace

Unpacker::Unpacker(Kind kind) : kind_(kind), archive_(archive_read_new(), archive_read_free) {
  if (!archive_) {
    throw std::bad_alloc();
  }
  if (kind == Kind::Tar) {
    archive_read_support_format_tar(archive_.get());
    archive_read_set_format_option(archive_.get(), "tar", "read_concatenated_archives", "1");
  } else if (kind != Kind::Zip) {
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if ((kind == Kind::Xz ? archive_read_support_filter_xz
                          : archive_read_support_filter_bzip2)(archive_.get()) != ARCHIVE_OK) {
      throw Error("this machine's libarchive was built without this compression");
    }
  }
}

Unpacker::Unpacker(Kind kind, StreamPtr bytes) : Unpacker(kind) {
  bytes_ = std::move(bytes);
  if (kind == Kind::Zip) {
    archive_read_support_format_zip_streamable(archive_.get());
  }
  const auto feed = [](archive*, void* data, const void** block) -> la_ssize_t {
    auto& self = *static_cast<Unpacker*>(data);
    try {
      *block = self.in_.data();
      return static_cast<la_ssize_t>(self.refill());
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
  };
  if (archive_read_open(archive_.get(), this, nullptr, feed, nullptr) != ARCHIVE_OK) {
    fail();
  }
  if ((kind == Kind::Bzip2 || kind == Kind::Xz) && archive_filter_count(archive_.get()) < 2) {
    throw damage("it does not begin as such data does");
  }
}

Unpacker::Unpacker(Kind kind, const std::string& path) : Unpacker(kind) {
  constexpr std::size_t block_bytes = 4 << 10;
  if (kind == Kind::Zip) {
    archive_read_support_format_zip_seekable(archive_.get());
  }
  if (archive_read_open_filename(archive_.get(), path.c_str(), block_bytes) != ARCHIVE_OK) {
    fail();
  }
}

Unpacker::~Unpacker() = default;

std::optional<Unpacker::Entry> Unpacker::next() {
  archive_entry* entry = nullptr;
  std::string name;
  const int status = next_header_in_utf8(archive_.get(), entry, name);
  const auto header = static_cast<std::uint64_t>(archive_read_header_position(archive_.get()));
  const auto data = static_cast<std::uint64_t>(archive_filter_bytes(archive_.get(), 0));
  if (status == ARCHIVE_EOF) {
    if (kind_ == Kind::Tar && data == header) {
      throw damage("it lacks the mark of its end");
    }
    return std::nullopt;
  }
  if (name.empty()) {
    fail();
  }
  const auto type = archive_entry_filetype(entry);
  return Entry{std::move(name),
               static_cast<std::uint64_t>(archive_entry_size(entry)),
               type == AE_IFDIR,
               type == AE_IFREG && archive_entry_hardlink(entry) == nullptr,
               archive_entry_is_encrypted(entry) != 0,
               data,
               header};
}

std::string_view Unpacker::read() {
  const la_ssize_t got = archive_read_data(archive_.get(), out_.data(), out_.size());
  if (got < 0) {
    fail();
  }
  return {out_.data(), static_cast<std::size_t>(got)};
}

void Unpacker::finish() {
  while (bytes_ && refill() != 0) {
  }
  if ((kind_ == Kind::Bzip2 || kind_ == Kind::Xz) &&
      std::cmp_not_equal(archive_filter_bytes(archive_.get(), -1), fed_)) {
    throw damage("other bytes follow it");
  }
}

std::size_t Unpacker::refill() {
  const std::size_t got = bytes_->read(in_.data(), in_.size());
  fed_ += got;
  return got;
}

Error Unpacker::damage(std::string_view detail) const {
  constexpr std::array names = {"a zip archive", "a tar archive", "bzip2 data", "xz data"};
  return Error(fmt::format("this is not {}, or it is cut off or damaged: {}",
                           names.at(static_cast<std::size_t>(kind_)), printable(detail)));
}

void Unpacker::fail() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  const char* detail = archive_error_string(archive_.get());
  const std::string_view text = detail != nullptr ? detail : "it cannot be decoded";
  throw damage(text.substr(0, text.find_last_not_of('\n') + 1));
}

StreamPtr entry_stream(std::shared_ptr<Unpacker> unpacker, std::optional<std::uint64_t> size,
                       bool is_at_entry) {
  return std::make_unique<EntryStream>(std::move(unpacker), size, is_at_entry);
}

}  // namespace quern::detail
