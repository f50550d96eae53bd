#include "formats/hdf5/deflate.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

#include "quern/error.h"

namespace quern::detail {
namespace {

// Appends a raw deflate stream, and returns its size.
std::size_t append_deflated(std::string_view bytes, std::string& out) {
  thread_local const auto stream = std::make_unique<isal_zstream>();
  thread_local Buffer tables(ISAL_DEF_LVL1_DEFAULT);
  Buffer room(bytes.size() + bytes.size() / 8 + 1024);
  isal_deflate_stateless_init(stream.get());
  stream->level = 1;
  stream->level_buf = tables.as<std::uint8_t>();
  stream->level_buf_size = static_cast<std::uint32_t>(tables.size());
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them.
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream->next_out = room.as<std::uint8_t>();
  stream->avail_out = static_cast<std::uint32_t>(room.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) {
    throw Error("a chunk cannot be compressed");
  }
  out.append(room.data(), stream->total_out);
  return stream->total_out;
}

bool is_noise(std::string_view plane) {
  constexpr std::size_t sample = 1024;
  std::string unused;
  return plane.size() >= 4 * sample &&
         append_deflated(plane.substr(plane.size() / 2, sample), unused) > sample * 9 / 10;
}

}  // namespace

std::size_t leading_noise(std::string_view planes, std::size_t plane_bytes) {
  std::size_t bytes = 0;
  while (bytes < planes.size() && is_noise(planes.substr(bytes, plane_bytes))) {
    bytes += plane_bytes;
  }
  return bytes;
}

std::string deflate_chunk(std::string_view planes, std::size_t stored) {
  constexpr std::size_t longest_block = 0xFFFF;
  std::string out = "\x78\x01";
  for (std::size_t at = 0; at < stored; at += longest_block) {
    const std::size_t size = std::min(longest_block, stored - at);
    out += {'\0', static_cast<char>(size), static_cast<char>(size >> 8), static_cast<char>(~size),
            static_cast<char>(~size >> 8)};
    out += planes.substr(at, size);
  }
  append_deflated(planes.substr(stored), out);
  const std::uint32_t sum = libdeflate_adler32(1, planes.data(), planes.size());
  for (int shift = 24; shift >= 0; shift -= 8) {
    out += static_cast<char>(sum >> shift);
  }
  return out;
}

bool inflate_chunk(const Buffer& stored, Buffer& planes) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) {
    throw std::bad_alloc();
  }
  return libdeflate_zlib_decompress(decompressor.get(), stored.data(), stored.size(), planes.data(),
                                    planes.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace quern::detail
