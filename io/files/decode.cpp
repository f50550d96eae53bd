#include "files/decode.h"

#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <span>
#include <utility>

#include "columns/names.h"
#include "files/archives/unpacker.h"
#include "quern/detail/storage.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

/// Turns bytes into others, a piece at a time.
class Codec {
 public:
  virtual ~Codec() = default;

  /// Takes from the front of `in` and fills the front of `out`, as far as both go.
  /// Returns why the input is bad, or empty text.
  virtual std::string convert(std::span<char>& in, std::span<char>& out) = 0;

  /// The same at the end of the input, of which `rest` bytes are left over.
  virtual std::string finish(std::size_t rest, std::span<char>& out) = 0;

  /// As those of a ByteStream.
  virtual Bytes save() const { return {}; }
  virtual void restore(std::string_view /*saved*/) {}
};

class Gzip final : public Codec {
 public:
  Gzip() { isal_inflate_init(&state_); }

  std::string convert(std::span<char>& in, std::span<char>& out) override {
    // Tapes and some archivers pad a file with zeros.
    while (part_ == Part::AfterMember && !in.empty() && in[0] == 0) {
      in = in.subspan(1);
    }
    if (part_ == Part::AfterMember && !in.empty()) {
      isal_inflate_reset(&state_);
      part_ = Part::Magic;
    }
    if (part_ == Part::Magic && in.size() >= 2) {
      if (in[0] != '\x1F' || in[1] != '\x8B') {
        return refusal(ISAL_INVALID_WRAPPER);
      }
      isal_gzip_header_init(&header_);
      part_ = Part::Header;
    }
    state_.next_in = reinterpret_cast<std::uint8_t*>(in.data());
    state_.avail_in = static_cast<std::uint32_t>(in.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = static_cast<std::uint32_t>(out.size());
    const int status = advance();
    in = in.last(state_.avail_in);
    out = out.last(state_.avail_out);
    return status < 0 ? refusal(status) : "";
  }

  std::string finish(std::size_t /*rest*/, std::span<char>& /*out*/) override {
    return part_ == Part::AfterMember ? "" : "the gzip data is cut off";
  }

  // Within a member, ISA-L's state is plain data, whose pointers each call sets anew.
  Bytes save() const override {
    Bytes saved;
    if (part_ == Part::Body) {
      put(saved, state_);
    }
    return saved;
  }

  void restore(std::string_view saved) override {
    if (saved.size() != sizeof state_) {
      throw Error("the checkpoint was saved with another version of ISA-L",
                  "remove its folder to start afresh");
    }
    state_ = WireReader(saved).get<inflate_state>();
    part_ = Part::Body;
  }

 private:
  enum class Part : std::uint8_t { Magic, Header, Body, AfterMember };

  // isal_inflate can read a header too, but forgets its flags if it comes in pieces.
  int advance() {
    int status = ISAL_DECOMP_OK;
    if (part_ == Part::Header) {
      status = isal_read_gzip_header(&state_, &header_);
      part_ = status == ISAL_DECOMP_OK ? Part::Body : part_;
    }
    if (part_ == Part::Body) {
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
      status = isal_inflate(&state_);
      part_ = state_.block_state == ISAL_BLOCK_FINISH ? Part::AfterMember : part_;
    }
    return status;
  }

  static std::string refusal(int status) {
    return std::string("this is not gzip data, or it is damaged: ") +
           (status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
            : status == ISAL_INVALID_WRAPPER || status == ISAL_UNSUPPORTED_METHOD
                ? "its header is wrong"
                : "a block cannot be decompressed");
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  Part part_ = Part::Magic;
};

class Zstd final : public Codec {
 public:
  // `zstd --long` writes larger windows than the library takes by default. A frame gets only the
  // memory that it asks for.
  Zstd() {
    if (!state_) {
      throw std::bad_alloc();
    }
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::string convert(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) {
      return "there is no memory for the window that this zstd data was compressed with";
    }
    if (ZSTD_isError(status) != 0) {
      return std::string("this is not zstd data, or it is damaged: ") + ZSTD_getErrorName(status);
    }
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    is_between_frames_ = from.pos + to.pos == 0 ? is_between_frames_ : status == 0;
    return {};
  }

  std::string finish(std::size_t /*rest*/, std::span<char>& /*out*/) override {
    return is_between_frames_ ? "" : "the zstd data is cut off";
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> state_{ZSTD_createDStream(),
                                                                    ZSTD_freeDStream};
  bool is_between_frames_ = false;
};

class Iconv final : public Codec {
 public:
  explicit Iconv(const std::string& encoding)
      : encoding_(encoding), state_(iconv_open("UTF-8", encoding.c_str())) {
    if (encoding.empty() || reinterpret_cast<std::intptr_t>(state_) == -1) {
      throw Error::usage("there is no encoding " + in_quotes(encoding), "iconv -l lists them");
    }
  }
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() override { iconv_close(state_); }

  std::string convert(std::span<char>& in, std::span<char>& out) override {
    char* from = in.data();
    char* to = out.data();
    std::size_t in_left = in.size();
    std::size_t out_left = out.size();
    const bool failed =
        !in.empty() && iconv(state_, &from, &in_left, &to, &out_left) == ~std::size_t{0};
    in = in.last(in_left);
    out = out.last(out_left);
    return failed && errno == EILSEQ ? refusal() : "";
  }

  // Some encodings hold a letter back, in case a combining mark follows.
  std::string finish(std::size_t rest, std::span<char>& out) override {
    char* to = out.data();
    std::size_t out_left = out.size();
    iconv(state_, nullptr, nullptr, &to, &out_left);
    out = out.last(out_left);
    return rest == 0 ? "" : refusal();
  }

 private:
  std::string refusal() const {
    return "the text is not " + printable(encoding_) + ", as " + setting("encoding") + " says";
  }
  std::string encoding_;
  iconv_t state_;
};

/// Works in steps of its own size, so that where it fails does not depend on how it is read.
class Decoder final : public ByteStream {
 public:
  Decoder(StreamPtr input, std::unique_ptr<Codec> codec)
      : input_(std::move(input)), codec_(std::move(codec)) {}

  std::size_t read(char* out, std::size_t count) override {
    while (ready_.empty() && !is_finished_) {
      step(count >= out_.size() ? out : out_.data());
      if (!ready_.empty() && ready_.data() == out) {
        return std::exchange(ready_, {}).size();
      }
    }
    if (ready_.empty() && !failure_.empty()) {
      throw Error(failure_);
    }
    count = std::min(count, ready_.size());
    std::copy_n(ready_.data(), count, out);
    ready_ = ready_.subspan(count);
    return count;
  }

  std::uint64_t position() const override { return input_->position(); }

  Bytes save() const override {
    const Bytes codec = is_finished_ || is_input_over_ ? Bytes() : codec_->save();
    const Bytes input = codec.empty() ? Bytes() : input_->save();
    Bytes saved;
    if (!input.empty()) {
      put_text(saved, codec);
      put_text(saved, input);
      put_text(saved, {unread_.data(), unread_.size()});
      put_text(saved, {ready_.data(), ready_.size()});
      put(saved, decoded_);
    }
    return saved;
  }

  void restore(std::string_view saved) override {
    WireReader in(saved);
    codec_->restore(in.get_text());
    input_->restore(in.get_text());
    unread_ = {in_.data(), in.get_text().copy(in_.data(), in_.size())};
    ready_ = {out_.data(), in.get_text().copy(out_.data(), out_.size())};
    decoded_ = in.get<std::size_t>();
  }

 private:
  void step(char* const start) {
    // Often only the first lines are wanted.
    std::span room(start, std::min(decoded_ + first_bytes, out_.size()));
    const std::size_t unread = unread_.size();
    failure_ = codec_->convert(unread_, room);
    ready_ = {start, room.data()};
    decoded_ += ready_.size();
    is_finished_ = !failure_.empty();
    if (is_finished_ || !ready_.empty() || unread_.size() != unread) {
      return;
    }
    if (is_input_over_) {
      failure_ = codec_->finish(unread, room);
      ready_ = {start, room.data()};
      is_finished_ = true;
      return;
    }
    std::copy(unread_.begin(), unread_.end(), in_.data());
    const std::size_t wanted = std::min(decoded_ + 8 * first_bytes, in_.size() - unread);
    const std::size_t got = input_->read(in_.data() + unread, wanted);
    unread_ = {in_.data(), unread + got};
    is_input_over_ = got == 0;
  }

  static constexpr std::size_t first_bytes = 8 << 10;

  StreamPtr input_;
  std::unique_ptr<Codec> codec_;
  Buffer in_{256 << 10};
  Buffer out_{128 << 10};
  std::span<char> unread_;
  std::span<char> ready_;
  std::size_t decoded_ = 0;
  bool is_input_over_ = false;
  bool is_finished_ = false;
  std::string failure_;
};

}  // namespace

std::string_view uncompressed_name(std::string_view path) {
  for (const std::string_view extension : {".gz", ".zst", ".bz2", ".xz"}) {
    if (ends_with_ignoring_case(path, extension)) {
      return path.substr(0, path.size() - extension.size());
    }
  }
  return path;
}

bool names_utf8(const std::string& encoding) {
  return equal_ignoring_case(encoding, "UTF-8") || equal_ignoring_case(encoding, "UTF8");
}

void check_encoding(const std::string& encoding) { const Iconv known(encoding); }

bool to_utf8(std::string_view text, const std::string& encoding, std::string& out) {
  thread_local std::map<std::string, Iconv> opened;
  Iconv& codec = opened.try_emplace(encoding, encoding).first->second;
  std::string stored(text);
  out.resize(16 * text.size());
  std::span<char> in(stored);
  std::span<char> room(out);
  codec.convert(in, room);
  const bool is_whole = codec.finish(in.size(), room).empty();
  out.resize(out.size() - room.size());
  return is_whole;
}

StreamPtr decode(StreamPtr stored, const std::string& path, const std::string& encoding) {
  if (ends_with_ignoring_case(path, ".gz")) {
    stored = std::make_unique<Decoder>(std::move(stored), std::make_unique<Gzip>());
  } else if (ends_with_ignoring_case(path, ".zst")) {
    stored = std::make_unique<Decoder>(std::move(stored), std::make_unique<Zstd>());
  } else if (is_compressed(path)) {
    const auto kind =
        ends_with_ignoring_case(path, ".xz") ? Unpacker::Kind::Xz : Unpacker::Kind::Bzip2;
    stored = entry_stream(std::make_shared<Unpacker>(kind, std::move(stored)), std::nullopt);
  }
  return names_utf8(encoding)
             ? std::move(stored)
             : std::make_unique<Decoder>(std::move(stored), std::make_unique<Iconv>(encoding));
}

}  // namespace quern::detail
