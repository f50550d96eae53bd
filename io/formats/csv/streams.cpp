// Cuts streams into chunks of whole rows. The cutter knows where rows end, as it has seen all that
// came before, so nothing is guessed.

#include <algorithm>
#include <utility>

#include "common/stream_cutting.h"
#include "formats/csv/file_rows.h"
#include "formats/csv/guess/footer.h"
#include "formats/csv/input.h"
#include "formats/csv/stream_text.h"

namespace quern::detail {
namespace {

class CsvChunk final : public CountedChunk {
 public:
  CsvChunk(const CsvInput& input, std::size_t file, MemoryText text, std::uint64_t first_line)
      : CountedChunk({input.files().files()[file].path, first_line}),
        input_(input),
        file_(file),
        text_(std::move(text)) {}

  std::size_t bytes() const override { return text_.size(); }

  void read(LazyScan& scan) const override {
    FileRows rows(input_, file_, 0, scan);
    read_rows(text_, input_.files().layout(file_), 0, text_.size(), 0, rows);
  }

 private:
  std::uint64_t lines_between(std::uint64_t begin, std::uint64_t end) const override {
    return count_lines(text_, begin, end);
  }

  const CsvInput& input_;
  std::size_t file_;
  MemoryText text_;
};

class Cutter final : public ChunkStream {
 public:
  Cutter(const CsvInput& input, std::size_t file, bool is_peek)
      : input_(input),
        file_(file),
        layout_(input.files().layout(file)),
        options_(input.files().options()) {
    window_.open(input.files().open_stream(file, is_peek));
    window_.fill(layout_.preamble.size());
    take(std::min(layout_.preamble.size(), view().size()));
  }

  std::uint64_t position() const override { return window_.position(); }

  Bytes save() const override {
    Bytes saved = window_.save();
    if (!saved.empty()) {
      put(saved, std::array{taken_, line_});
    }
    return saved;
  }

  void restore(std::string_view saved) override {
    WireReader in(saved);
    window_.restore(in);
    taken_ = in.get<std::uint64_t>();
    line_ = in.get<std::uint64_t>();
  }

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    // The last lines are held back until it is known whether they are the footer or totals.
    const std::uint64_t held_lines = options_.skip_footer.value_or(0) + footer_reach;
    for (std::size_t wanted = view().size() + bytes; !window_.is_over(); wanted *= 2) {
      window_.fill(wanted);
      if (const std::size_t end = last_row_end(last_lines(view(), held_lines).value_or(0));
          end != 0) {
        return chunk_of(end);
      }
      if (view().size() / (held_lines + 1) > layout_.max_row_size) {
        fail(0, row_too_long(layout_.max_row_size, false));
      }
    }
    if (window_.failure()) {
      fail(view().size(), {0, window_.failure()->what()});
    }
    return last_chunk();
  }

 private:
  static constexpr std::size_t kept_of_pipe = 8 << 20;

  std::string_view view() const { return window_.held(); }

  [[noreturn]] void fail(std::size_t offset, const Fault& fault) const {
    const Place place{input_.files().files()[file_].path, line_ + count_lines(view(), offset)};
    throw Error(fault.cause, fault.hint).at(place.text());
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
    line_ += count_lines(view(), bytes);
    taken_ += bytes;
    if (!input_.files().files()[file_].is_regular) {
      start_ += view().substr(0, std::min(bytes, kept_of_pipe - start_.size()));
    }
    return MemoryText(window_.take(bytes));
  }

  std::unique_ptr<Chunk> chunk_of(std::size_t bytes) {
    const std::uint64_t first_line = line_;
    return std::make_unique<CsvChunk>(input_, file_, take(bytes), first_line);
  }

  std::unique_ptr<Chunk> last_chunk() {
    window_.shorten(footer_begin(TextView(view()), options_));
    try {
      const TextView end(view());
      const std::uint64_t size = taken_ + view().size();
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

    return !view().empty() ? chunk_of(view().size()) : nullptr;
  }

  const CsvInput& input_;
  std::size_t file_;
  const Layout& layout_;
  const ReadOptions& options_;
  StreamWindow window_;
  IndexedBlock block_;
  std::uint64_t taken_ = 0;
  std::string start_;       // of a pipe, to check a row of totals against
  std::uint64_t line_ = 1;  // at the start of the window
};

}  // namespace

std::unique_ptr<Splits> csv_streams(const CsvInput& input, const ScanRequest& request) {
  return file_streams(input, input.files(), request,
                      [&input, is_peek = request.is_peek](std::size_t file) {
                        return std::make_unique<Cutter>(input, file, is_peek);
                      });
}

}  // namespace quern::detail
