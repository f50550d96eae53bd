#pragma once

#include <cstdint>
#include <string>

#include "columns/descriptor.h"
#include "files/listing.h"
#include "quern/detail/storage.h"

namespace quern::detail {

/// Bytes that can be read at any offset, by many threads.
class Text {
 public:
  virtual ~Text() = default;

  virtual std::uint64_t size() const = 0;
  /// The range lies within `size()`.
  virtual void read(std::uint64_t offset, char* out, std::size_t count) const = 0;

  /// Up to `count` bytes from `offset`.
  std::string substr(std::uint64_t offset, std::uint64_t count) const;
};

/// The first `size` bytes of a regular file. A read throws if the file has changed.
class FileText final : public Text {
 public:
  FileText(const InputFile& file, std::uint64_t size);

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, char* out, std::size_t count) const override;

 private:
  void read_checked(std::uint64_t offset, char* out, std::size_t count) const;

  const InputFile& file_;
  std::uint64_t size_;
  Descriptor descriptor_;
  Buffer whole_;  // of a small file
};

/// Bytes in memory, which it does not own.
class TextView final : public Text {
 public:
  explicit TextView(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, char* out, std::size_t count) const override {
    bytes_.copy(out, count, offset);
  }

 private:
  std::string_view bytes_;
};

class MemoryText final : public Text {
 public:
  explicit MemoryText(Buffer bytes) : bytes_(std::move(bytes)) {}

  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, char* out, std::size_t count) const override {
    std::string_view(bytes_.data(), bytes_.size()).copy(out, count, offset);
  }

 private:
  Buffer bytes_;
};

/// How many lines end, by LF, CRLF or CR, from `begin` up to `end`.
std::uint64_t count_lines(const Text& text, std::uint64_t begin, std::uint64_t end);
/// The same, from the start of a text in memory.
std::uint64_t count_lines(std::string_view text, std::size_t end);

}  // namespace quern::detail
