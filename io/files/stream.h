#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>

#include "columns/wire.h"
#include "files/listing.h"

namespace quern::detail {

/// Bytes that are read in order. Its errors do not name the file.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Reads from 1 up to `count` bytes, or none at the end. It throws only once it has given all
  /// the bytes before the fault, so what is read does not depend on `count`.
  virtual std::size_t read(char* out, std::size_t count) = 0;

  /// How many bytes it has taken from the file, as they are stored.
  virtual std::uint64_t position() const = 0;

  /// What another stream of the same file needs to go on from here. Empty if it cannot.
  virtual Bytes save() const { return {}; }
  virtual void restore(std::string_view /*saved*/) {}
};

using StreamPtr = std::unique_ptr<ByteStream>;

/// The bytes as they are stored. A read throws if a regular file has changed.
/// Only a seekable file can be read from an `offset`.
StreamPtr open_stream(const InputFile& file, std::uint64_t offset = 0);
StreamPtr open_stream(std::istream& stream);

/// The rest of a stream. It stops soon after `most` bytes.
Buffer read_all(ByteStream& stream, std::uint64_t most);

/// The start of a stream that can be read only once, kept so that it can be looked at first.
class Replay {
 public:
  explicit Replay(StreamPtr stream) : stream_(std::move(stream)) {}

  /// The one of this process for a pipe or standard input, for as long as any reader holds it.
  static std::shared_ptr<Replay> of(const InputFile& file);

  /// Reads from the start. If it only peeks, what it reads is kept; else it may be the last to.
  StreamPtr open(bool only_peeks);

  /// Whether peeking has reached the end, so that it can be read any number of times.
  bool is_whole() const { return is_whole_; }

 private:
  class Reader;

  StreamPtr stream_;
  std::string kept_;
  bool is_whole_ = false;
  bool is_spent_ = false;
};

}  // namespace quern::detail
