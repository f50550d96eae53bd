#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "files/stream.h"
#include "quern/detail/storage.h"
#include "quern/error.h"

struct archive;

namespace quern::detail {

/// One pass of libarchive over some bytes. It writes no file and starts no program. Its errors do
/// not name the file.
class Unpacker {
 public:
  enum class Kind : std::uint8_t { Zip, Tar, Bzip2, Xz };

  struct Entry {
    std::string name;
    std::uint64_t size;
    bool is_folder;
    /// Neither a link nor a device.
    bool is_file;
    bool is_encrypted;
    /// Where its data begins among the bytes, and in a tar archive its header.
    std::uint64_t data_offset;
    std::uint64_t header_offset;
  };

  Unpacker(Kind kind, StreamPtr bytes);
  /// Skips by seeking, and goes by a zip archive's directory.
  Unpacker(Kind kind, const std::string& path);
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker();

  /// Moves to the next entry, if there is one. Compressed data is one entry, unless it is empty.
  std::optional<Entry> next();
  /// The entry's next bytes, until the next call; none at its end.
  std::string_view read();
  /// Reads the rest of the bytes, so that their checksum is checked. Throws if they are compressed
  /// data that the library has left alone.
  void finish();

  /// As in a ByteStream.
  std::uint64_t position() const { return bytes_->position(); }

 private:
  explicit Unpacker(Kind kind);

  std::size_t refill();
  Error damage(std::string_view detail) const;
  [[noreturn]] void fail() const;

  Kind kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  StreamPtr bytes_;
  Buffer in_{64 << 10};
  Buffer out_{128 << 10};
  std::uint64_t fed_ = 0;
  std::exception_ptr failure_;  // of `bytes_`
};

/// The bytes of one entry, which must be `size` if that is given. Unless `is_at_entry`, it is the
/// next one.
StreamPtr entry_stream(std::shared_ptr<Unpacker> unpacker, std::optional<std::uint64_t> size,
                       bool is_at_entry = false);

}  // namespace quern::detail
