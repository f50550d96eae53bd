#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "quern/error.h"

namespace quern::detail {

/// "`what`: " and the system's words for errno.
Error system_error(std::string_view what, std::string_view hint = {});

/// An open file. Its calls resume when they are interrupted, and many threads may make them.
class Descriptor {
 public:
  /// Takes over `descriptor`; -1 is no file.
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return descriptor_; }
  bool is_open() const { return descriptor_ >= 0; }

  /// These return false with errno set, which is ENODATA if the file ends too soon.
  [[nodiscard]] bool read_at(std::uint64_t offset, char* out, std::size_t count) const;
  [[nodiscard]] bool write_at(std::uint64_t offset, std::string_view bytes) const;

 private:
  int descriptor_;
};

}  // namespace quern::detail
