// One thread cuts a stream into chunks of whole records, and all threads read them. The files of an
// ordered format are one stream, and its cutter works out what each row leaves to the next.

#include <utility>

#include "common/stream_cutting.h"
#include "framing/input.h"

namespace quern::detail {
namespace {

std::uint64_t count_records(const Framing& framing, std::string_view bytes, std::uint64_t begin,
                            std::uint64_t end) {
  return framing.record_bytes != 0 ? (end - begin) / framing.record_bytes
                                   : count_lines(TextView(bytes), begin, end);
}

class RecordChunk final : public CountedChunk {
 public:
  RecordChunk(const RecordInput& input, std::shared_ptr<const FileHead> head,
              std::string_view bytes, std::uint64_t first_line)
      : CountedChunk({head->path, first_line}),
        framing_(input.framing()),
        head_(std::move(head)),
        padded_(bytes.size() + 2 * record_padding),
        bytes_(padded_.data() + record_padding,
               bytes.copy(padded_.data() + record_padding, bytes.size())) {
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

 private:
  std::uint64_t lines_between(std::uint64_t begin, std::uint64_t end) const override {
    return count_records(framing_, bytes_, begin, end);
  }

  const Framing& framing_;
  std::shared_ptr<const FileHead> head_;
  Buffer padded_;
  std::string_view bytes_;
  mutable std::vector<std::unique_ptr<Records>> blocks_;  // each goes once it is read
};

class RecordCutter final : public ChunkStream {
 public:
  RecordCutter(const RecordInput& input, std::size_t first_file, std::size_t end_file, bool is_peek)
      : input_(input), next_file_(first_file), end_file_(end_file), is_peek_(is_peek) {}

  std::uint64_t position() const override { return window_.position(); }

  Bytes save() const override {
    Bytes saved = input_.format().is_ordered() ? Bytes() : window_.save();
    if (!saved.empty()) {
      put(saved, line_);
    }
    return saved;
  }

  void restore(std::string_view saved) override {
    WireReader in(saved);
    open_next();
    window_.restore(in);
    line_ = in.get<std::uint64_t>();
  }

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    bytes = bytes / input_.format().growth() + 1;
    // Computed columns take several times the room of their text.
    bytes = input_.format().is_ordered() ? std::min(bytes, 2 * record_block_bytes) : bytes;
    for (std::size_t wanted = bytes; !window_.is_over() || !window_.held().empty() || open_next();
         wanted *= 2) {
      const std::uint64_t most =
          std::max(input_.framing().record_bytes, input_.options().max_row_size) + 2;
      wanted = std::min(wanted, most);
      window_.fill(wanted);
      const std::string_view view = window_.held().substr(0, wanted);
      const bool is_last =
          window_.is_over() && !window_.failure() && window_.held().size() < wanted;
      if (const std::size_t end = is_last ? view.size() : input_.whole_bytes(view); end != 0) {
        return cut(end);
      }
      if (view.size() == most) {
        throw Error(input_.too_long().cause, input_.too_long().hint).at(place());
      }
      if (window_.failure() && window_.held().size() < wanted) {
        break;
      }
    }
    if (window_.failure()) {
      throw window_.failure()->at(place());
    }
    return nullptr;
  }

 private:
  std::string place() const { return Place{head_->path, line_}.text(); }

  bool open_next() {
    if (window_.failure() || next_file_ == end_file_) {
      return false;
    }
    StreamPtr stream = input_.files().open_decoded(next_file_, is_peek_);
    std::string start;
    head_ = std::make_shared<const FileHead>(input_.read_head(next_file_++, *stream, start));
    window_.open(std::move(stream), start);
    line_ = 1 + input_.framing().header_lines;
    return true;
  }

  std::unique_ptr<Chunk> cut(std::size_t bytes) {
    // The byte that follows tells whether a last CR ends a line.
    const std::uint64_t lines = count_records(input_.framing(), window_.held(), 0, bytes);
    auto chunk = std::make_unique<RecordChunk>(input_, head_, window_.held().substr(0, bytes),
                                               std::exchange(line_, line_ + lines));
    window_.take(bytes);
    if (input_.format().is_ordered()) {
      chunk->carry(carried_);
    }
    return chunk;
  }

  const RecordInput& input_;
  std::size_t next_file_;
  std::size_t end_file_;
  bool is_peek_;
  StreamWindow window_;
  std::shared_ptr<const FileHead> head_;
  std::uint64_t line_ = 1;  // at the start of the window
  Carried carried_;
};

}  // namespace

std::unique_ptr<Splits> record_streams(const RecordInput& input, const ScanRequest& request) {
  return file_streams(input, input.files(), request,
                      [&input, is_peek = request.is_peek](std::size_t first) {
                        const std::size_t end =
                            input.format().is_ordered() ? input.files().files().size() : first + 1;
                        return std::make_unique<RecordCutter>(input, first, end, is_peek);
                      });
}

}  // namespace quern::detail
