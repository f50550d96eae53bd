#pragma once

#include <cstdint>
#include <string>

#include "cluster/descriptor.h"
#include "files/listing.h"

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

/// A regular file, as long as it was when it was listed.
class FileText final : public Text {
 public:
  explicit FileText(const InputFile& file);

  std::uint64_t size() const override { return file_.size; }
  void read(std::uint64_t offset, char* out, std::size_t count) const override;

 private:
  const InputFile& file_;
  Descriptor descriptor_;
};

/// How many lines end, by LF, CRLF or CR, from `begin` up to `end`.
std::uint64_t count_lines(const Text& text, std::uint64_t begin, std::uint64_t end);

}  // namespace quern::detail
