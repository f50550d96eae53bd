#pragma once

#include <string>
#include <vector>

#include "columns/rows.h"
#include "formats/parquet/metadata.h"
#include "formats/parquet/read/integers.h"

namespace quern::detail::parquet {

/// Values as Parquet's physical types have them. A boolean takes 4 bytes. Texts are padded, as a
/// page is.
struct RawValues {
  std::size_t count = 0;
  /// End to end, if they have one width; else `texts`.
  const char* bytes = nullptr;
  std::size_t width = 0;
  const std::string_view* texts = nullptr;

  std::string_view operator[](std::size_t i) const {
    return texts != nullptr ? texts[i] : std::string_view(bytes + i * width, width);
  }
};

/// Memory that decoding reuses.
struct Scratch {
  Buffer stored;
  Buffer bytes;
  std::vector<std::string_view> texts;
  std::vector<std::int64_t> lengths;
  std::vector<std::int64_t> prefixes;
  RowList levels;
};

/// The values of a page that are not null, in any encoding but a dictionary's. It can be copied,
/// and refers to a padded page.
class PageValues {
 public:
  PageValues() = default;
  /// `width` is that of a value's bytes, or 0 if it varies.
  PageValues(std::string_view bytes, Encoding encoding, Physical type, std::size_t width);

  /// Valid until `scratch` is used again.
  RawValues read(std::size_t count, Scratch& scratch);

 private:
  RawValues read_plain(std::size_t count, Scratch& scratch);
  RawValues read_differences(std::size_t count, Scratch& scratch);
  RawValues read_streams(std::size_t count, Scratch& scratch);
  RawValues read_by_lengths(std::size_t count, Scratch& scratch);
  void add_prefixes(Scratch& scratch);

  std::string_view rest_;
  Encoding encoding_ = Encoding::Plain;
  Physical type_ = Physical::Int32;
  std::size_t width_ = 0;
  std::size_t stride_ = 0;  // between the bytes of a value
  RunReader booleans_;
  DeltaReader integers_;
  DeltaReader prefixes_;
  std::string last_text_;
};

/// Bytes that their count precedes, in 4 bytes.
std::string_view take_counted(std::string_view& bytes);

}  // namespace quern::detail::parquet
