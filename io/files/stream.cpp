#include "files/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <istream>
#include <map>
#include <mutex>

#include "columns/descriptor.h"
#include "files/archives/archive.h"

namespace quern::detail {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(const InputFile& file, std::uint64_t offset)
      : descriptor_(file.is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(file.path.c_str(), O_RDONLY | O_CLOEXEC)),
        watch_(file.watch) {
    struct stat status {};
    if (!descriptor_.is_open() || fstat(descriptor_.get(), &status) != 0 ||
        (offset != 0 && lseek(descriptor_.get(), static_cast<off_t>(offset), SEEK_SET) < 0)) {
      throw system_error("cannot open " + printable(file.path));
    }
    if (!watch_ && S_ISREG(status.st_mode)) {  // Standard input may be a file.
      watch_ = std::make_shared<FileWatch>(state_of(status));
      outwait(watch_->listed().changed);
    }
  }

  std::size_t read(char* out, std::size_t count) override {
    for (;;) {
      if (const ssize_t got = ::read(descriptor_.get(), out, count); got >= 0) {
        if (watch_) {
          watch_->check(descriptor_.get());
        }
        position_ += static_cast<std::size_t>(got);
        return static_cast<std::size_t>(got);
      }
      if (errno != EINTR && errno != EAGAIN) {
        throw system_error("cannot read");
      }
      pollfd readable{descriptor_.get(), POLLIN, 0};
      poll(&readable, 1, -1);
    }
  }

  std::uint64_t position() const override { return position_; }

  Bytes save() const override {
    Bytes saved;
    if (const off_t offset = lseek(descriptor_.get(), 0, SEEK_CUR); offset >= 0) {
      put(saved, offset);
      put(saved, position_);
    }
    return saved;
  }

  void restore(std::string_view saved) override {
    WireReader in(saved);
    if (lseek(descriptor_.get(), in.get<off_t>(), SEEK_SET) < 0) {
      throw system_error("cannot read");
    }
    position_ = in.get<std::uint64_t>();
  }

 private:
  Descriptor descriptor_;
  std::shared_ptr<const FileWatch> watch_;
  std::uint64_t position_ = 0;
};

class StandardStream final : public ByteStream {
 public:
  explicit StandardStream(std::istream& stream) : stream_(stream) {
    if (stream.fail()) {
      throw Error("the stream has failed or was never opened");
    }
  }

  std::size_t read(char* out, std::size_t count) override {
    const auto got =
        static_cast<std::size_t>(stream_.rdbuf()->sgetn(out, static_cast<std::streamsize>(count)));
    position_ += got;
    return got;
  }

  std::uint64_t position() const override { return position_; }

 private:
  std::istream& stream_;
  std::uint64_t position_ = 0;
};

}  // namespace

StreamPtr open_stream(const InputFile& file, std::uint64_t offset) {
  return file.archive ? file.archive->open(file.member)
                      : std::make_unique<FileStream>(file, offset);
}

Buffer read_all(ByteStream& stream, std::uint64_t most) {
  constexpr std::size_t step = 64 << 10;
  Buffer bytes;
  for (std::size_t got = 1; got != 0 && bytes.size() <= most;) {
    const std::size_t size = bytes.size();
    bytes.resize(size + step);
    got = stream.read(bytes.data() + size, step);
    bytes.resize(size + got);
  }
  return bytes.size() < step ? Buffer(bytes) : std::move(bytes);  // with no room to spare
}

StreamPtr open_stream(std::istream& stream) { return std::make_unique<StandardStream>(stream); }

class Replay::Reader final : public ByteStream {
 public:
  Reader(Replay& replay, bool only_peeks) : replay_(replay), only_peeks_(only_peeks) {}

  std::size_t read(char* out, std::size_t count) override {
    std::size_t got = 0;
    if (position_ < replay_.kept_.size()) {
      got = replay_.kept_.copy(out, count, position_);
    } else if (!replay_.is_whole_) {
      got = replay_.stream_->read(out, count);
      if (only_peeks_) {
        replay_.kept_.append(out, got);
        replay_.is_whole_ = got == 0;
      }
    }
    position_ += got;
    return got;
  }

  std::uint64_t position() const override { return position_; }

 private:
  Replay& replay_;
  bool only_peeks_;
  std::uint64_t position_ = 0;
};

std::shared_ptr<Replay> Replay::of(const InputFile& file) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Replay>> replays;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Replay>& known = replays[file.is_standard_input ? "" : file.path];
  std::shared_ptr<Replay> replay = known.lock();
  if (!replay) {
    known = replay = std::make_shared<Replay>(open_stream(file));
  }
  return replay;
}

StreamPtr Replay::open(bool only_peeks) {
  if (is_spent_) {
    throw Error("the job must read this input again, but a pipe can be read only once",
                "save it to a file first");
  }
  is_spent_ = !only_peeks && !is_whole_;
  return std::make_unique<Reader>(*this, only_peeks);
}

}  // namespace quern::detail
