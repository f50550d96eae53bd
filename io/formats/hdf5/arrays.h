// HDF5 files of shuffled and deflated arrays. Chunks are handed over as they are stored, so that
// threads compress and decompress them outside the library's lock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "quern/detail/storage.h"

namespace quern::detail {

/// A little-endian number.
struct Element {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float };

  Kind kind = Kind::Unsigned;
  std::size_t width = 1;
  std::string name = {};  ///< as a member of a compound
};

struct ArrayShape {
  /// One with no name, or the members of a compound, which has no padding.
  std::vector<Element> elements;
  std::uint64_t rows = 0;
  std::size_t chunk_rows = 1;

  std::size_t row_bytes() const;
  std::size_t chunks() const { return (rows + chunk_rows - 1) / chunk_rows; }
};

using Attributes = std::map<std::string, std::variant<std::int64_t, std::string>>;

/// A column's name as that of an HDF5 object: "%" and "/" are "%25" and "%2F", "." is "%2E", and no
/// name is "%".
std::string object_name(std::string_view column);

/// What a file is to hold. Paths are of object names, and groups come before what is in them.
struct ArrayFileContent {
  struct Array {
    std::string path;
    ArrayShape shape;
    std::vector<std::string> chunks;
  };

  std::vector<std::pair<std::string, Attributes>> groups;  ///< "/" is the root
  std::vector<Array> arrays;
};

/// The bytes of that file. It is made in memory, so that the caller decides how it reaches a disk.
Buffer file_image(const ArrayFileContent& content);

/// For many threads. Its errors do not name the file.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;
  ~ArrayFile();

  /// The one that the library reads from.
  int descriptor() const;

  bool has(const std::string& path) const;
  Attributes attributes(const std::string& group) const;

  /// Opens an array, and returns its number. Only so many stay open; a read opens the others again.
  std::size_t open(const std::string& path, ArrayShape& shape);
  /// Makes room for another, as this one will not be read again.
  void close(std::size_t array);

  /// Fills `planes`, which has the size of a whole chunk. Returns how many bytes were stored.
  std::size_t read_chunk(std::size_t array, std::uint64_t first_row, Buffer& planes) const;

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace quern::detail
