#include "common/stream_cutting.h"

#include <algorithm>
#include <utility>

namespace quern::detail {
namespace {

class NoChunks final : public ChunkStream {
 public:
  std::unique_ptr<Chunk> next(std::size_t /*bytes*/) override { return nullptr; }
  std::uint64_t position() const override { return 0; }
};

class FileStreams final : public StreamSplits {
 public:
  FileStreams(const LenientInput& input, const InputFiles& files, const ScanRequest& request,
              OpenStream open)
      : StreamSplits(input.traits().streams),
        input_(input),
        files_(files),
        wanted_(input.files_for(request)),
        open_(std::move(open)) {
    own_shape().is_pinned = std::ranges::any_of(
        files.files(), [](const InputFile& file) { return !file.is_regular || file.archive; });
  }

  std::uint64_t stored_bytes(std::uint64_t stream) const override {
    return files_.files()[stream].size;
  }

  std::size_t owner(std::uint64_t stream, std::size_t ranks) const override {
    return files_.owner(stream, ranks);
  }
  std::unique_ptr<ChunkStream> open(std::uint64_t stream) const override {
    return wanted_[stream] ? open_(stream) : std::make_unique<NoChunks>();
  }
  void finish() override { input_.expect_files_unchanged(); }

 private:
  const LenientInput& input_;
  const InputFiles& files_;
  std::vector<bool> wanted_;
  OpenStream open_;
};

}  // namespace

void StreamWindow::open(StreamPtr stream, std::string_view start) {
  stream_ = std::move(stream);
  held_.append(start.data(), start.size());
}

void StreamWindow::fill(std::size_t bytes) {
  std::size_t size = held_.size();
  held_.resize(std::max(size, bytes));
  while (stream_ && size < bytes) {
    std::size_t got = 0;
    try {
      got = stream_->read(held_.data() + size, bytes - size);
    } catch (const Error& error) {
      failure_ = error;
    }
    size += got;
    done_ += got == 0 ? std::exchange(stream_, nullptr)->position() : 0;
  }
  held_.resize(size);
}

Bytes StreamWindow::save() const {
  const Bytes stream = stream_ ? stream_->save() : Bytes();
  Bytes saved;
  if (!stream.empty()) {
    put_text(saved, held());
    put_text(saved, stream);
  }
  return saved;
}

void StreamWindow::restore(WireReader& in) {
  const std::string_view held = in.get_text();
  held_.resize(0);
  held_.append(held.data(), held.size());
  stream_->restore(in.get_text());
}

Buffer StreamWindow::take(std::size_t bytes) {
  Buffer rest;
  rest.append(held_.data() + bytes, held_.size() - bytes);
  held_.resize(bytes);
  return std::exchange(held_, std::move(rest));
}

Place CountedChunk::locate(std::uint64_t position) {
  if (position < located_) {
    located_ = 0;
    place_.line = first_line_;
  }
  place_.line += lines_between(std::exchange(located_, position), position);
  return place_;
}

std::unique_ptr<Splits> file_streams(const LenientInput& input, const InputFiles& files,
                                     const ScanRequest& request, OpenStream open) {
  return std::make_unique<FileStreams>(input, files, request, std::move(open));
}

}  // namespace quern::detail
