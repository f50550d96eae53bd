#include "formats/parquet/read/codecs.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <span>

#include "columns/long_text.h"
#include "formats/parquet/kernels.h"
#include "formats/parquet/read/snappy.h"

namespace quern::detail::parquet {
namespace {

/// How many bytes a codec wrote; nothing if it needs more room, or may. Damage is an Error.
using Written = std::optional<std::size_t>;

[[noreturn]] void refuse_page() { throw damaged("a page cannot be decompressed"); }

Written from_snappy(std::string_view in, std::span<char> out) {
  if (!expand_snappy(in, out)) {
    refuse_page();
  }
  return out.size();
}

// It may be several members.
Written from_gzip(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      state(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::size_t size = 0;
  for (std::size_t taken = 0, given = 0; !in.empty(); in.remove_prefix(taken), size += given) {
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        state.get(), in.data(), in.size(), out.data() + size, out.size() - size, &taken, &given);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
      return std::nullopt;
    }
    if (result != LIBDEFLATE_SUCCESS) {
      refuse_page();
    }
  }
  return size;
}

Written from_brotli(std::string_view in, std::span<char> out) {
  const std::unique_ptr<BrotliDecoderState, void (*)(BrotliDecoderState*)> state(
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
  const auto* from = reinterpret_cast<const std::uint8_t*>(in.data());
  auto* to = reinterpret_cast<std::uint8_t*>(out.data());
  std::size_t unread = in.size();
  std::size_t room = out.size();
  switch (BrotliDecoderDecompressStream(state.get(), &unread, &from, &room, &to, nullptr)) {
    case BROTLI_DECODER_RESULT_SUCCESS: return out.size() - room;
    case BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT: return std::nullopt;
    default: refuse_page();
  }
}

Written from_zstd(std::string_view in, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  const std::size_t size =
      ZSTD_decompressDCtx(state.get(), out.data(), out.size(), in.data(), in.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) {
    return std::nullopt;
  }
  if (ZSTD_isError(size) != 0) {
    refuse_page();
  }
  return size;
}

Written from_lz4_block(std::string_view in, std::span<char> out) {
  const int size = LZ4_decompress_safe(in.data(), out.data(), static_cast<int>(in.size()),
                                       static_cast<int>(out.size()));
  return size < 0 ? std::nullopt : Written(size);
}

// Hadoop puts the size of a stretch before its blocks, and before each its own. Other writers have
// given the codec's number to one bare block.
Written from_hadoop_lz4(std::string_view in, std::span<char> out) {
  std::string_view rest = in;
  const auto next_size = [&rest]() -> std::size_t {
    const std::size_t size = __builtin_bswap32(bits_at<std::uint32_t>(rest.data()));
    rest.remove_prefix(4);
    return size;
  };
  std::size_t size = 0;
  for (std::size_t stretch_end = 0; rest.size() > 8 || (rest.size() > 4 && size < stretch_end);) {
    stretch_end = size < stretch_end ? stretch_end : size + next_size();
    const std::size_t stored = next_size();
    const Written block = stored <= rest.size()
                              ? from_lz4_block(rest.substr(0, stored), out.subspan(size))
                              : std::nullopt;
    if (!block) {
      break;
    }
    size += *block;
    rest.remove_prefix(stored);
    if (rest.empty() && size == stretch_end) {
      return size;
    }
  }
  return from_lz4_block(in, out);
}

Written expand(Codec codec, std::string_view in, std::span<char> out) {
  switch (codec) {
    case Codec::None: return in.size() == out.size() ? in.copy(out.data(), out.size()) : 0;
    case Codec::Snappy: return from_snappy(in, out);
    case Codec::Gzip: return from_gzip(in, out);
    case Codec::Brotli: return from_brotli(in, out);
    case Codec::Lz4: return from_hadoop_lz4(in, out);
    case Codec::Zstd: return from_zstd(in, out);
    case Codec::Lz4Raw: return from_lz4_block(in, out);
    case Codec::Lzo: break;
  }
  throw Error(std::string("the file is compressed with ") +
                  (codec == Codec::Lzo ? "LZO" : "a codec") + ", which quern does not read",
              "write it again with zstd, snappy or gzip");
}

}  // namespace

void decompress(Codec codec, std::string_view stored, std::size_t size, Buffer& out) {
  // Snappy and LZ4 never expand by more. The others say when they need more room.
  constexpr std::size_t usual_ratio = 256;
  const bool asks_for_room = codec == Codec::Gzip || codec == Codec::Brotli || codec == Codec::Zstd;
  const std::size_t start = out.size();
  for (std::size_t room = std::min(size, usual_ratio * (stored.size() + 256)); size != 0;
       room = std::min(size, 8 * room)) {
    out.reserve(start + room + page_padding);
    out.resize(start + room);
    const Written written = expand(codec, stored, {out.data() + start, room});
    if (written == size) {
      return;
    }
    if (written || room == size || !asks_for_room) {
      refuse_page();
    }
  }
}

}  // namespace quern::detail::parquet
