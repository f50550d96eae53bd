#include "files/output_stream.h"

#include <poll.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <utility>

namespace quern::detail {
namespace {

constexpr std::size_t held_bytes = 1 << 20;

/// The length and hash of a run of bytes.
class Fingerprint {
 public:
  Fingerprint() {
    if (!state_) {
      throw std::bad_alloc();
    }
    XXH3_64bits_reset(state_.get());
  }

  void add(std::string_view bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t hash() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
  std::uint64_t size_ = 0;
};

class OutputStream final : public Destination {
 public:
  OutputStream(Descriptor stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {}

  void start() override {
    held_.clear();
    repeated_ = {};
    to_repeat_ = printed_.size();
  }

  void write(std::uint64_t /*offset*/, std::string_view bytes) override {
    bytes = skip_repeated(bytes);
    if (printed_.size() == 0 && held_.size() + bytes.size() <= held_bytes) {
      held_ += bytes;
    } else {
      print_held();
      print(bytes);
    }
  }

  void commit() override {
    if (to_repeat_ != 0) {
      throw_changed();
    }
    print_held();
  }

 private:
  std::string_view skip_repeated(std::string_view bytes) {
    if (to_repeat_ == 0) {
      return bytes;
    }
    const std::string_view known = bytes.substr(0, to_repeat_);
    repeated_.add(known);
    to_repeat_ -= known.size();
    if (to_repeat_ == 0 && repeated_.hash() != printed_.hash()) {
      throw_changed();
    }
    return bytes.substr(known.size());
  }

  [[noreturn]] void throw_changed() const {
    throw Error("a column's type widened after rows were printed, and that changes those rows",
                "give the column's type with " + setting("type", "NAME=TYPE") +
                    ", or write to a file with " + setting("output"))
        .at(name_);
  }

  void print_held() {
    if (printed_.size() == 0) {
      std::fflush(stdout);  // What the program has printed itself comes first.
      print(std::exchange(held_, {}));
    }
  }

  void print(std::string_view bytes) {
    printed_.add(bytes);
    while (!bytes.empty()) {
      const ssize_t count = ::write(stream_.get(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno == EAGAIN) {
        pollfd room = {stream_.get(), POLLOUT, 0};
        poll(&room, 1, -1);
      } else if (errno == EPIPE) {
        throw Error("its reader has gone", {}, Error::Kind::OutputClosed).at(name_);
      } else if (errno != EINTR) {
        throw system_error("cannot write").at(name_);
      }
    }
  }

  Descriptor stream_;
  std::string name_;
  std::string held_;
  Fingerprint printed_;   // in all attempts
  Fingerprint repeated_;  // the part of that which this attempt has made again
  std::uint64_t to_repeat_ = 0;
};

}  // namespace

std::unique_ptr<Destination> output_stream(Descriptor stream, std::string name) {
  return std::make_unique<OutputStream>(std::move(stream), std::move(name));
}

}  // namespace quern::detail
