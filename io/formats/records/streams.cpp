// One thread cuts a stream into chunks of whole records, and all threads read them. The files of an
// ordered format are one stream, and its cutter works out what each row leaves to the next.

#include <utility>

#include "formats/records/input.h"
#include "kernels/convert.h"

namespace quern::detail {
namespace {

std::uint64_t count_records(const Framing& framing, std::string_view bytes, std::uint64_t begin,
                            std::uint64_t end) {
  return framing.record_bytes != 0 ? (end - begin) / framing.record_bytes
                                   : count_lines(TextView(bytes), begin, end);
}

class RecordChunk final : public Chunk {
 public:
  RecordChunk(const RecordInput& input, std::shared_ptr<const FileHead> head,
              std::string_view bytes, std::uint64_t first_line)
      : framing_(input.framing()),
        head_(std::move(head)),
        padded_(bytes.size() + 2 * field_padding),
        bytes_(padded_.data() + field_padding,
               bytes.copy(padded_.data() + field_padding, bytes.size())),
        first_line_(first_line),
        line_(first_line) {
    for (std::size_t begin = 0, wanted = record_block_bytes; begin < bytes_.size();) {
      std::string_view block = bytes_.substr(begin, wanted);
      block = begin + wanted < bytes_.size() ? block.substr(0, input.whole_bytes(block)) : block;
      if (block.empty()) {
        wanted *= 4;
      } else {
        blocks_.push_back(input.format().records({block, begin, *head_, input}));
        begin += block.size();
      }
    }
  }

  void carry(Carried& carried) {
    for (const auto& block : blocks_) {
      block->carry(carried);
    }
  }

  std::size_t bytes() const override { return bytes_.size(); }

  void read(LazyScan& scan) const override {
    for (auto& block : blocks_) {
      std::exchange(block, nullptr)->emit(scan);
    }
  }

  Place locate(std::uint64_t position) override {
    if (position < located_) {
      located_ = 0;
      line_ = first_line_;
    }
    line_ += count_records(framing_, bytes_, std::exchange(located_, position), position);
    return {head_->path, line_};
  }

 private:
  const Framing& framing_;
  std::shared_ptr<const FileHead> head_;
  Buffer padded_;
  std::string_view bytes_;
  mutable std::vector<std::unique_ptr<Records>> blocks_;  // each goes once it is read
  std::uint64_t first_line_;
  std::uint64_t located_ = 0;
  std::uint64_t line_;  // there
};

class RecordCutter final : public ChunkStream {
 public:
  RecordCutter(const RecordInput& input, std::size_t first_file, std::size_t end_file, bool is_peek)
      : input_(input), next_file_(first_file), end_file_(end_file), is_peek_(is_peek) {}

  std::uint64_t position() const override { return done_ + (stream_ ? stream_->position() : 0); }

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    // Computed columns take several times the room of their text.
    bytes = input_.format().is_ordered() ? std::min(bytes, 2 * record_block_bytes) : bytes;
    for (std::size_t wanted = bytes; stream_ || !held_.empty() || open_next(); wanted *= 2) {
      const std::uint64_t most =
          std::max(input_.framing().record_bytes, input_.options().max_row_size) + 2;
      wanted = std::min(wanted, most);
      fill(wanted);
      const std::string_view view = std::string_view(held_).substr(0, wanted);
      const bool is_last = !stream_ && !failure_ && held_.size() < wanted;
      if (const std::size_t end = is_last ? view.size() : input_.whole_bytes(view); end != 0) {
        return cut(end);
      }
      if (view.size() == most) {
        throw Error(input_.too_long().cause, input_.too_long().hint).at(place());
      }
      if (failure_ && held_.size() < wanted) {
        break;
      }
    }
    if (failure_) {
      throw failure_->at(place());
    }
    return nullptr;
  }

 private:
  std::string place() const { return Place{head_->path, line_}.text(); }

  bool open_next() {
    if (failure_ || next_file_ == end_file_) {
      return false;
    }
    stream_ = input_.files().open_decoded(next_file_, is_peek_);
    head_ = std::make_shared<const FileHead>(input_.read_head(next_file_++, *stream_, held_));
    line_ = 1 + input_.framing().header_lines;
    return true;
  }

  void fill(std::size_t bytes) {
    std::size_t size = held_.size();
    held_.resize(std::max(size, bytes));
    while (stream_ && size < bytes) {
      std::size_t got = 0;
      try {
        got = stream_->read(held_.data() + size, bytes - size);
      } catch (const Error& error) {
        failure_ = error;  // A bad row before it comes first.
      }
      size += got;
      done_ += got == 0 ? std::exchange(stream_, nullptr)->position() : 0;
    }
    held_.resize(size);
  }

  std::unique_ptr<Chunk> cut(std::size_t bytes) {
    // The byte that follows tells whether a last CR ends a line.
    const std::uint64_t lines = count_records(input_.framing(), held_, 0, bytes);
    auto chunk =
        std::make_unique<RecordChunk>(input_, head_, std::string_view(held_).substr(0, bytes),
                                      std::exchange(line_, line_ + lines));
    held_.erase(0, bytes);
    if (input_.format().is_ordered()) {
      chunk->carry(carried_);
    }
    return chunk;
  }

  const RecordInput& input_;
  std::size_t next_file_;
  std::size_t end_file_;
  bool is_peek_;
  StreamPtr stream_;  // until it ends
  std::shared_ptr<const FileHead> head_;
  std::string held_;
  std::uint64_t line_ = 1;  // at the start of `held_`
  std::uint64_t done_ = 0;
  Carried carried_;
  std::optional<Error> failure_;
};

class RecordStreams final : public StreamSplits {
 public:
  RecordStreams(const RecordInput& input, bool is_peek)
      : StreamSplits(input.streams()), input_(input), is_peek_(is_peek) {}

  std::size_t owner(std::uint64_t stream, std::size_t ranks) const override {
    return input_.files().owner(stream, ranks);
  }
  std::unique_ptr<ChunkStream> open(std::uint64_t stream) const override {
    const std::size_t end =
        input_.format().is_ordered() ? input_.files().files().size() : stream + 1;
    return std::make_unique<RecordCutter>(input_, stream, end, is_peek_);
  }
  void finish() override { input_.expect_files_unchanged(); }

 private:
  const RecordInput& input_;
  bool is_peek_;
};

}  // namespace

std::unique_ptr<Splits> record_streams(const RecordInput& input, const ScanRequest& request) {
  return std::make_unique<RecordStreams>(input, request.is_peek);
}

}  // namespace quern::detail
