// A block is its plain size and then elements: literal bytes, or a copy of earlier output. An
// element's first byte is its tag, whose lowest two bits tell its kind.

#include "formats/parquet/read/snappy.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "columns/long_text.h"

namespace quern::detail::parquet {
namespace {

constexpr std::size_t snappy_word = 16;  // Short elements are moved as this many bytes.
constexpr std::size_t longest_copy = 64;

struct SnappyTag {
  std::uint8_t length;
  std::uint8_t trailer;        ///< bytes after the tag that hold an offset, or a literal's length
  std::uint16_t upper_offset;  ///< the bits of the offset that the tag has
  std::uint32_t mask;          ///< of the trailer
};

constexpr std::array<SnappyTag, 256> snappy_tags = [] {
  std::array<SnappyTag, 256> tags{};
  for (unsigned tag = 0; tag < tags.size(); ++tag) {
    const unsigned kind = tag % 4;
    const unsigned rest = tag / 4;
    const unsigned trailer = kind == 0 ? std::max(rest, 59U) - 59 : kind == 3 ? 4 : kind;
    tags[tag] = {static_cast<std::uint8_t>(kind == 1 ? rest % 8 + 4 : rest + 1),
                 static_cast<std::uint8_t>(trailer),
                 static_cast<std::uint16_t>(kind == 1 ? rest / 8 * 256 : 0),
                 static_cast<std::uint32_t>((std::uint64_t{1} << 8 * trailer) - 1)};
  }
  return tags;
}();

void move_word(char* to, const char* from) {
  const auto word = bits_at<WordPair>(from);
  std::memcpy(to, &word, sizeof word);
}

class SnappyBlock {
 public:
  SnappyBlock(std::string_view in, std::span<char> out)
      : in_(in.data()),
        in_end_(in_ + in.size()),
        start_(out.data()),
        out_(start_),
        out_end_(start_ + out.size()) {}

  bool expand() {
    if (!has_size_of_output()) {
      return false;
    }
    for (take_short_elements(); in_ != in_end_; take_short_elements()) {
      if (!take_element()) {
        return false;
      }
    }
    return out_ == out_end_;
  }

 private:
  std::size_t unread() const { return static_cast<std::size_t>(in_end_ - in_); }
  std::size_t room() const { return static_cast<std::size_t>(out_end_ - out_); }

  bool has_size_of_output() {
    std::uint64_t size = 0;
    for (unsigned shift = 0; shift < 32 && in_ != in_end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*in_++);
      size |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return size == room();
      }
    }
    return false;
  }

  // Goes on while one word moves an element. Literals and copies alternate without a pattern, so
  // no branch tells them apart.
  void take_short_elements() {
    if (unread() <= 2 * snappy_word || room() <= snappy_word) {
      return;
    }
    const char* in = in_;
    char* out = out_;
    const char* const start = start_;
    const char* const in_limit = in_end_ - 2 * snappy_word;
    const char* const out_limit = out_end_ - snappy_word;
    while (in < in_limit && out < out_limit) {
      const std::size_t tag = static_cast<unsigned char>(*in);
      const SnappyTag& meaning = snappy_tags[tag];
      const std::size_t kind = tag % 4;
      const std::size_t if_literal = 0 - static_cast<std::size_t>(kind == 0);
      const std::size_t length = meaning.length;
      const std::size_t offset =
          (bits_at<std::uint32_t>(in + 1) & meaning.mask) + meaning.upper_offset;
      if (length > snappy_word || kind == 3 || (offset | if_literal) < length ||
          std::cmp_greater(offset, out - start)) [[unlikely]] {
        break;
      }
      const std::array<const char*, 2> sources = {out - offset, in + 1};
      move_word(out, sources[if_literal & 1]);
      out += length;
      in += 1 + kind + ((tag / 4 + 1) & if_literal);
    }
    in_ = in;
    out_ = out;
  }

  bool take_element() {
    const auto tag = static_cast<unsigned char>(*in_++);
    const SnappyTag& meaning = snappy_tags[tag];
    if (meaning.trailer > unread()) {
      return false;
    }
    std::size_t trailer = 0;
    for (unsigned i = 0; i < meaning.trailer; ++i) {
      trailer |= std::size_t{static_cast<unsigned char>(*in_++)} << 8 * i;
    }
    return tag % 4 == 0 ? take_literal(meaning.trailer == 0 ? meaning.length : trailer + 1)
                        : take_copy(meaning.length, trailer + meaning.upper_offset);
  }

  bool take_literal(std::size_t length) {
    if (length > unread() || length > room()) {
      return false;
    }
    out_ = std::copy_n(in_, length, out_);
    in_ += length;
    return true;
  }

  // A copy that is longer than its offset repeats what it has written.
  bool take_copy(std::size_t length, std::size_t offset) {
    if (offset == 0 || std::cmp_greater(offset, out_ - start_) || length > room()) {
      return false;
    }
    char* to = out_;
    const char* from = to - offset;
    const bool has_room = room() >= longest_copy + snappy_word;
    char* const end = out_ += length;
    if (!has_room) {
      while (to != end) {
        *to++ = *from++;
      }
      return true;
    }
    for (; offset < snappy_word && to < end; to += offset, offset *= 2) {
      move_word(to, from);
    }
    for (; to < end; to += snappy_word, from += snappy_word) {
      move_word(to, from);
    }
    return true;
  }

  const char* in_;
  const char* in_end_;
  char* start_;
  char* out_;
  char* out_end_;
};

}  // namespace

bool expand_snappy(std::string_view in, std::span<char> out) {
  return SnappyBlock(in, out).expand();
}

}  // namespace quern::detail::parquet
