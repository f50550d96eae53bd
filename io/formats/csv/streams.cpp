// Cuts streams into chunks of whole rows. The cutter knows where rows end, as it has seen all that
// came before, so nothing is guessed.

#include <algorithm>
#include <utility>

#include "formats/csv/file_rows.h"
#include "formats/csv/footer.h"
#include "formats/csv/input.h"
#include "formats/csv/stream_text.h"

namespace quern::detail {
namespace {

class CsvChunk final : public Chunk {
 public:
  CsvChunk(const CsvInput& input, std::size_t file, MemoryText text, std::uint64_t first_line)
      : input_(input),
        file_(file),
        text_(std::move(text)),
        first_line_(first_line),
        line_(first_line) {}

  std::size_t bytes() const override { return text_.size(); }

  void read(LazyScan& scan) const override {
    FileRows rows(input_, file_, 0, scan);
    read_rows(text_, input_.files().layout(file_), 0, text_.size(), 0, rows);
  }

  Place locate(std::uint64_t position) override {
    if (position < located_) {
      located_ = 0;
      line_ = first_line_;
    }
    line_ += count_lines(text_, std::exchange(located_, position), position);
    return {input_.files().files()[file_].path, line_};
  }

 private:
  const CsvInput& input_;
  std::size_t file_;
  MemoryText text_;
  std::uint64_t first_line_;
  std::uint64_t located_ = 0;
  std::uint64_t line_;  // there
};

class Cutter final : public ChunkStream {
 public:
  Cutter(const CsvInput& input, std::size_t file, bool is_peek)
      : input_(input),
        file_(file),
        layout_(input.files().layout(file)),
        options_(input.files().options()),
        stream_(input.files().open_stream(file, is_peek)) {
    fill(layout_.preamble.size());
    take(std::min(layout_.preamble.size(), held_.size()));
  }

  std::uint64_t position() const override { return stream_->position(); }

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    // The last lines are held back until it is known whether they are the footer or totals.
    const std::uint64_t held_lines = options_.skip_footer.value_or(0) + footer_reach;
    for (std::size_t wanted = held_.size() + bytes; !is_over_; wanted *= 2) {
      fill(wanted);
      if (const std::size_t end = last_row_end(last_lines(view(), held_lines).value_or(0));
          end != 0) {
        return chunk_of(end);
      }
      if (held_.size() / (held_lines + 1) > layout_.max_row_size) {
        fail(0, row_too_long(layout_.max_row_size, false));
      }
    }
    if (failure_) {
      fail(held_.size(), {0, failure_->what()});
    }
    return last_chunk();
  }

 private:
  static constexpr std::size_t kept_of_pipe = 8 << 20;

  std::string_view view() const { return {held_.data(), held_.size()}; }

  [[noreturn]] void fail(std::size_t offset, const Fault& fault) const {
    const Place place{input_.files().files()[file_].path,
                      line_ + count_lines(TextView(view()), 0, offset)};
    throw Error(fault.cause, fault.hint).at(place.text());
  }

  void fill(std::size_t bytes) {
    std::size_t size = held_.size();
    held_.resize(std::max(size, bytes));
    try {
      while (size < bytes && !is_over_) {
        const std::size_t got = stream_->read(held_.data() + size, bytes - size);
        size += got;
        is_over_ = got == 0;
      }
    } catch (const Error& error) {
      failure_ = error;  // A bad row before it comes first.
      is_over_ = true;
    }
    held_.resize(size);
  }

  // Of the rows that end by `end`, where a line does.
  std::size_t last_row_end(std::size_t end) {
    const auto holds = [text = view().substr(0, end)](std::optional<char> byte) {
      return byte && text.find(*byte) != std::string_view::npos;
    };
    if (!holds(layout_.dialect.quote) && !holds(layout_.dialect.escape)) {
      return end;
    }
    block_.load(TextView(view()), 0, end, false, layout_.dialect);
    std::size_t fields = block_.index().fields;
    while (fields != 0 && block_.text()[block_.begin_of(fields) - 1] == layout_.dialect.delimiter) {
      --fields;
    }
    return block_.begin_of(fields);
  }

  MemoryText take(std::size_t bytes) {
    line_ += count_lines(TextView(view()), 0, bytes);
    taken_ += bytes;
    if (!input_.files().files()[file_].is_regular) {
      start_ += view().substr(0, std::min(bytes, kept_of_pipe - start_.size()));
    }
    Buffer rest;
    rest.append(held_.data() + bytes, held_.size() - bytes);
    held_.resize(bytes);
    return MemoryText(std::exchange(held_, std::move(rest)));
  }

  std::unique_ptr<Chunk> chunk_of(std::size_t bytes) {
    const std::uint64_t first_line = line_;
    return std::make_unique<CsvChunk>(input_, file_, take(bytes), first_line);
  }

  std::unique_ptr<Chunk> last_chunk() {
    held_.resize(footer_begin(TextView(view()), options_));
    try {
      const TextView end(view());
      const std::uint64_t size = taken_ + held_.size();
      if (input_.files().files()[file_].is_regular) {
        refuse_sums({end, 0}, StreamText(input_.files(), file_, size), size, layout_, options_);
      } else {
        start_ += view().substr(0, kept_of_pipe - start_.size());
        refuse_sums({end, 0}, TextView(start_), size, layout_, options_);
      }
      refuse_totals(end, 0, layout_, options_);
    } catch (const InputError& error) {
      fail(error.position, error.fault);
    }

    return held_.size() != 0 ? chunk_of(held_.size()) : nullptr;
  }

  const CsvInput& input_;
  std::size_t file_;
  const Layout& layout_;
  const ReadOptions& options_;
  StreamPtr stream_;
  Buffer held_;
  IndexedBlock block_;
  std::uint64_t taken_ = 0;
  std::string start_;       // of a pipe, to check a row of totals against
  std::uint64_t line_ = 1;  // at the start of `held_`
  bool is_over_ = false;
  std::optional<Error> failure_;
};

class CsvStreams final : public StreamSplits {
 public:
  CsvStreams(const CsvInput& input, bool is_peek)
      : StreamSplits(input.files().files().size()), input_(input), is_peek_(is_peek) {}

  std::size_t owner(std::uint64_t stream, std::size_t ranks) const override {
    return input_.files().owner(stream, ranks);
  }
  std::unique_ptr<ChunkStream> open(std::uint64_t stream) const override {
    return std::make_unique<Cutter>(input_, stream, is_peek_);
  }
  void finish() override { input_.expect_files_unchanged(); }

 private:
  const CsvInput& input_;
  bool is_peek_;
};

}  // namespace

std::unique_ptr<Splits> csv_streams(const CsvInput& input, const ScanRequest& request) {
  return std::make_unique<CsvStreams>(input, request.is_peek);
}

}  // namespace quern::detail
