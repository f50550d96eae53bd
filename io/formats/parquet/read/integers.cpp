#include "formats/parquet/read/integers.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "columns/long_text.h"
#include "formats/parquet/kernels.h"
#include "formats/parquet/metadata.h"

namespace quern::detail::parquet {
namespace {

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take_bytes(bytes, 1)[0]);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  throw damaged("a number in a page has no end");
}

std::uint64_t take_zigzag(std::string_view& bytes) {
  const std::uint64_t folded = take_varint(bytes);
  return folded >> 1 ^ (0 - (folded & 1));
}

}  // namespace

void refuse_short_page() { throw damaged("a page has fewer values than it says"); }

RunReader::RunReader(std::string_view runs, unsigned width) : rest_(runs), width_(width) {
  if (width > 32) {
    throw damaged("a page's codes have more than 32 bits");
  }
}

RunReader RunReader::of_bits(std::string_view bits) {
  RunReader reader({}, 1);
  reader.packed_ = bits.data();
  reader.left_ = 8 * bits.size();
  return reader;
}

void RunReader::start_run() {
  const std::uint64_t header = take_varint(rest_);
  const std::size_t count = std::min<std::uint64_t>(header >> 1, 1U << 31);
  packed_ = nullptr;
  repeated_ = 0;
  done_ = 0;
  if ((header & 1) == 0) {
    left_ = count;
    const std::string_view value = take_bytes(rest_, (width_ + 7) / 8);
    std::memcpy(&repeated_, value.data(), value.size());
  } else if (width_ == 0) {
    left_ = 8 * count;
  } else {  // Some writers leave out the filling of the last group.
    const std::string_view bytes = take_bytes(rest_, std::min(count * width_, rest_.size()));
    packed_ = bytes.data();
    left_ = 8 * bytes.size() / width_;
  }
}

void RunReader::read(std::span<std::uint32_t> out) {
  while (!out.empty()) {
    if (left_ == 0) {
      start_run();
    }
    std::size_t count = std::min(left_, out.size());
    if (packed_ == nullptr) {
      std::fill_n(out.data(), count, repeated_);
    } else if (const char* group = packed_ + done_ / 8 * width_; done_ % 8 == 0 && count >= 8) {
      count -= count % 8;
      unpack_bits(group, width_, count / 8, out.data());
    } else if (count != 0) {
      std::array<std::uint32_t, 8> eight{};
      unpack_bits(group, width_, 1, eight.data());
      count = std::min(count, 8 - done_ % 8);
      std::copy_n(&eight[done_ % 8], count, out.data());
    }
    left_ -= count;
    done_ += count;
    out = out.subspan(count);
  }
}

bool RunReader::skip_repeats(std::uint32_t value, std::size_t count) {
  if (left_ == 0) {
    start_run();
  }
  const bool are_there = packed_ == nullptr && repeated_ == value && left_ >= count;
  left_ -= are_there ? count : 0;
  return are_there;
}

DeltaReader::DeltaReader(std::string_view bytes) : rest_(bytes) {
  if (bytes.empty()) {
    return;  // A page of nulls may have no header.
  }
  const std::uint64_t block_size = take_varint(rest_);
  parts_ = take_varint(rest_);
  unread_ = take_varint(rest_);
  last_ = take_zigzag(rest_);
  part_size_ = done_ = parts_ == 0 ? 0 : block_size / parts_;
  if (block_size > 1U << 31 || part_size_ == 0 || part_size_ % 8 != 0) {
    throw damaged("a page's blocks have no possible size");
  }
}

void DeltaReader::start_part() {
  if (widths_.empty()) {
    least_step_ = take_zigzag(rest_);
    widths_ = take_bytes(rest_, parts_);
  }
  width_ = static_cast<unsigned char>(take_bytes(widths_, 1)[0]);
  if (width_ > 64) {
    throw damaged("a page's differences have more than 64 bits");
  }
  const std::size_t needed = (std::min<std::uint64_t>(part_size_, unread_) * width_ + 7) / 8;
  packed_ = take_bytes(rest_, std::clamp(rest_.size(), needed, part_size_ / 8 * width_)).data();
  done_ = 0;
}

void DeltaReader::read(std::span<std::int64_t> out) {
  if (out.size() > unread_) {
    throw damaged("a page has fewer values than it says");
  }
  if (!out.empty() && std::exchange(is_at_first_, false)) {
    out[0] = static_cast<std::int64_t>(last_);
    out = out.subspan(1);
    --unread_;
  }
  while (!out.empty()) {
    if (done_ == part_size_) {
      start_part();
    }
    const std::size_t count = std::min(part_size_ - done_, out.size());
    const std::uint64_t mask = width_ == 0 ? 0 : ~std::uint64_t{0} >> (64 - width_);
    std::uint64_t last = last_;
    for (std::size_t i = 0, bit = done_ * width_; i < count; ++i, bit += width_) {
      const char* at = packed_ + bit / 8;
      const std::uint64_t high = bits_at<std::uint64_t>(at + 8) << 1 << (63 - bit % 8);
      last += least_step_ + ((bits_at<std::uint64_t>(at) >> bit % 8 | high) & mask);
      out[i] = static_cast<std::int64_t>(last);
    }
    last_ = last;
    done_ += count;
    unread_ -= count;
    out = out.subspan(count);
  }
}

std::string_view DeltaReader::bytes_after() const {
  DeltaReader walker = *this;
  for (std::uint64_t step = 1; (walker.unread_ -= std::min(step, walker.unread_)) != 0;
       step = part_size_) {
    walker.start_part();
  }
  return walker.rest_;
}

}  // namespace quern::detail::parquet
