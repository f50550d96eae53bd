#include "files/compress.h"

#include <libdeflate.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "quern/detail/storage.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr int fastest_level = 1;

template <class T, class Free>
std::unique_ptr<T, Free> own(T* handle, Free free) {
  if (handle == nullptr) {
    throw std::bad_alloc();
  }
  return {handle, free};
}

// The chunk waits for the end of its round, so it gives its spare memory back.
void replace(std::string& chunk, const Buffer& packed, std::size_t size) {
  std::string(packed.data(), size).swap(chunk);
}

}  // namespace

void compress_gzip(std::string& chunk) {
  thread_local const auto state =
      own(libdeflate_alloc_compressor(fastest_level), libdeflate_free_compressor);
  Buffer packed(libdeflate_gzip_compress_bound(state.get(), chunk.size()));
  const std::size_t size = libdeflate_gzip_compress(state.get(), chunk.data(), chunk.size(),
                                                    packed.data(), packed.size());
  if (size == 0) {
    throw Error("gzip compression failed");
  }
  replace(chunk, packed, size);
}

void compress_zstd(std::string& chunk) {
  thread_local const auto state = own(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_compressionLevel, fastest_level);
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
  Buffer packed(ZSTD_compressBound(chunk.size()));
  const std::size_t size =
      ZSTD_compress2(state.get(), packed.data(), packed.size(), chunk.data(), chunk.size());
  if (ZSTD_isError(size) != 0) {
    throw Error(std::string("zstd compression failed: ") + ZSTD_getErrorName(size));
  }
  replace(chunk, packed, size);
}

}  // namespace quern::detail
