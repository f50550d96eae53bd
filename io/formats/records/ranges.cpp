// A record belongs to the split in which it starts.

#include <mutex>

#include "common/line_finder.h"
#include "formats/records/input.h"
#include "kernels/convert.h"

namespace quern::detail {
namespace {

class RecordRanges final : public RangeSplits {
 public:
  RecordRanges(const RecordInput& input, const ScanRequest& request)
      : RangeSplits(input, request),
        input_(input),
        files_(input.files()),
        record_bytes_(input.framing().record_bytes),
        lines_(request.host, files_),
        heads_(files_.files().size()) {}

  void finish() override { input_.expect_files_unchanged(); }

  void read_range(Split split, LazyScan& scan) const override {
    for (const FilePart& part : files_.parts(split)) {
      const InputFile& file = files_.files()[part.file];
      const FileText text(file, file.size);
      const FileHead& head = head_of(part.file);
      const std::uint64_t begin = next_record(text, head, part.begin, part.end);
      if (begin < part.end) {
        const std::uint64_t reach = std::min(part.end + longest() + 2, text.size());
        read_blocks(text, {part.file, begin, next_record(text, head, part.end, reach)}, scan);
      }
    }
  }

  std::vector<Place> locate(std::span<const std::uint64_t> positions) override {
    if (record_bytes_ == 0) {
      return lines_.locate(positions);
    }
    std::vector<Place> places;
    for (const std::uint64_t position : positions) {
      const FilePart part = files_.parts({position, position + 1}).at(0);
      places.push_back({files_.files()[part.file].path,
                        1 + (part.begin - input_.framing().skipped_bytes) / record_bytes_});
    }
    return places;
  }

 private:
  struct KnownHead {
    std::mutex mutex;
    std::optional<FileHead> head;
  };

  std::uint64_t longest() const { return std::max(record_bytes_, input_.options().max_row_size); }

  const FileHead& head_of(std::size_t file) const {
    KnownHead& known = heads_[file];
    const std::scoped_lock lock(known.mutex);
    const InputFile& input = files_.files()[file];
    if (!known.head && record_bytes_ != 0 && input.size >= input_.framing().skipped_bytes) {
      known.head = {input.path, input_.framing().skipped_bytes};
    } else if (std::string rest; !known.head) {
      known.head = input_.read_head(file, *files_.open_decoded(file), rest);
    }
    return *known.head;
  }

  // Where the first record from `offset` starts; `limit` if none does before that.
  std::uint64_t next_record(const Text& text, const FileHead& head, std::uint64_t offset,
                            std::uint64_t limit) const {
    if (offset <= head.bytes) {
      return std::min(head.bytes, limit);
    }
    if (record_bytes_ != 0) {
      return std::min(offset + record_bytes_ - 1 - (offset - head.bytes - 1) % record_bytes_,
                      limit);
    }
    constexpr std::uint64_t step = 4 << 10;
    for (--offset; offset < limit; offset += step) {
      const std::string bytes = text.substr(offset, std::min(step, limit - offset));
      if (const std::size_t end = bytes.find_first_of("\r\n"); end != std::string::npos) {
        return offset + end + 1;
      }
    }
    return limit;
  }

  void read_blocks(const Text& text, const FilePart& part, LazyScan& scan) const {
    thread_local Buffer block;
    const std::uint64_t most = longest() + 2;
    std::uint64_t wanted = std::min<std::uint64_t>(record_block_bytes, most);
    for (std::uint64_t begin = part.begin; begin < part.end;) {
      const std::size_t count = std::min(wanted, part.end - begin);
      block.resize(count + 2 * field_padding);
      text.read(begin, block.data() + field_padding, count);
      std::string_view bytes(block.data() + field_padding, count);
      if (begin + count < part.end || count == most) {
        bytes = bytes.substr(0, input_.whole_bytes(bytes));
      }
      const std::uint64_t position = files_.start_of(part.file) + begin;
      if (!bytes.empty()) {
        input_.format().records({bytes, position, head_of(part.file), input_})->emit(scan);
        begin += bytes.size();
      } else if (wanted < most) {
        wanted = std::min(4 * wanted, most);
      } else {
        throw InputError(position, input_.too_long());
      }
    }
  }

  const RecordInput& input_;
  const InputFiles& files_;
  std::uint64_t record_bytes_;
  LineFinder lines_;
  mutable std::vector<KnownHead> heads_;
};

}  // namespace

std::unique_ptr<Splits> record_ranges(const RecordInput& input, const ScanRequest& request) {
  return std::make_unique<RecordRanges>(input, request);
}

}  // namespace quern::detail
