#pragma once

// What all formats share in cutting streams into chunks. A format adds where its rows end.

#include <functional>
#include <optional>
#include <string_view>

#include "common/lenient_input.h"
#include "files/input_files.h"

namespace quern::detail {

/// The bytes of a stream that have been read and are in no chunk yet.
class StreamWindow {
 public:
  /// Goes on with another stream, of which `start` has been read already.
  void open(StreamPtr stream, std::string_view start = {});

  /// Reads until it holds so many bytes, or the stream is over.
  void fill(std::size_t bytes);
  /// Gives up the first bytes.
  Buffer take(std::size_t bytes);
  void shorten(std::size_t bytes) { held_.resize(bytes); }

  std::string_view held() const { return {held_.data(), held_.size()}; }
  bool is_over() const { return !stream_; }
  /// Why it is over too soon. The rows before that are still read, as a bad one comes first.
  const std::optional<Error>& failure() const { return failure_; }
  /// As in a ChunkStream. It restores with the same stream, newly opened.
  Bytes save() const;
  void restore(WireReader& in);
  std::uint64_t position() const { return done_ + (stream_ ? stream_->position() : 0); }

 private:
  StreamPtr stream_;
  Buffer held_;
  std::uint64_t done_ = 0;
  std::optional<Error> failure_;
};

/// A chunk whose places are found by counting lines.
class CountedChunk : public Chunk {
 public:
  explicit CountedChunk(Place start) : place_(std::move(start)), first_line_(place_.line) {}

  Place locate(std::uint64_t position) final;

 private:
  virtual std::uint64_t lines_between(std::uint64_t begin, std::uint64_t end) const = 0;

  Place place_;  // of `located_`
  std::uint64_t first_line_;
  std::uint64_t located_ = 0;
};

using OpenStream = std::function<std::unique_ptr<ChunkStream>(std::size_t stream)>;

/// A split for each of the input's streams, read by the rank that owns the file of its number.
std::unique_ptr<Splits> file_streams(const LenientInput& input, const InputFiles& files,
                                     const ScanRequest& request, OpenStream open);

}  // namespace quern::detail
