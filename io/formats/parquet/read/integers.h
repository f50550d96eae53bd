#pragma once

// The two ways in which Parquet packs integers. Readers can be copied, and refer to a padded page.

#include <cstdint>
#include <span>
#include <string_view>

namespace quern::detail::parquet {

[[noreturn]] void refuse_short_page();

/// Takes so many bytes from the front. Throws if there are fewer.
inline std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) {
    refuse_short_page();
  }
  const std::string_view taken(bytes.data(), count);
  bytes.remove_prefix(count);
  return taken;
}

/// Numbers of one width, in runs that repeat one or pack many.
class RunReader {
 public:
  RunReader() = default;
  RunReader(std::string_view runs, unsigned width);
  /// For bits that are one packed run with no header.
  static RunReader of_bits(std::string_view bits);

  void read(std::span<std::uint32_t> out);
  /// Passes over the next `count` if they are one run of `value`.
  bool skip_repeats(std::uint32_t value, std::size_t count);

 private:
  void start_run();

  std::string_view rest_;
  unsigned width_ = 0;
  std::size_t left_ = 0;  // in the run
  std::uint32_t repeated_ = 0;
  const char* packed_ = nullptr;
  std::size_t done_ = 0;  // of those
};

/// Integers as their differences, in blocks whose parts each have a width.
class DeltaReader {
 public:
  DeltaReader() = default;
  explicit DeltaReader(std::string_view bytes);

  void read(std::span<std::int64_t> out);
  /// The bytes after the last integer. Before any is read.
  std::string_view bytes_after() const;

 private:
  void start_part();

  std::string_view rest_;
  std::size_t parts_ = 0;
  std::size_t part_size_ = 0;
  std::uint64_t unread_ = 0;
  bool is_at_first_ = true;
  std::uint64_t last_ = 0;
  std::uint64_t least_step_ = 0;
  std::string_view widths_;  // of the block's remaining parts
  const char* packed_ = nullptr;
  std::size_t width_ = 0;
  std::size_t done_ = 0;  // of the part
};

}  // namespace quern::detail::parquet
