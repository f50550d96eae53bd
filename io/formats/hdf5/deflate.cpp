#include "formats/hdf5/deflate.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

namespace quern::detail {
namespace {

// Appends a raw deflate stream, and returns its size.
std::size_t append_deflated(std::string_view bytes, std::string& out) {
  thread_local const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>
      compressor(libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) {
    throw std::bad_alloc();
  }
  Buffer room(libdeflate_deflate_compress_bound(compressor.get(), bytes.size()));
  const std::size_t size = libdeflate_deflate_compress(compressor.get(), bytes.data(), bytes.size(),
                                                       room.data(), room.size());
  out.append(room.data(), size);
  return size;
}

bool is_noise(std::string_view plane) {
  constexpr std::size_t sample = 1024;
  std::string unused;
  return plane.size() >= 4 * sample &&
         append_deflated(plane.substr(plane.size() / 2, sample), unused) > sample * 9 / 10;
}

}  // namespace

// The low bytes of prices are noise, on which deflate gains little and spends most of its time in
// both directions. They come first, so they go into stored blocks before the compressed ones.
std::string deflate_chunk(std::string_view planes, std::size_t plane_bytes) {
  constexpr std::size_t longest_block = 0xFFFF;
  std::size_t stored = 0;
  while (stored < planes.size() && is_noise(planes.substr(stored, plane_bytes))) {
    stored += plane_bytes;
  }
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
