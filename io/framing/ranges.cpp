
#include "common/file_filter.h"
#include "common/line_finder.h"
#include "framing/blocks.h"
#include "framing/input.h"

namespace quern::detail {
namespace {

class RecordRanges final : public FileRanges {
 public:
  RecordRanges(const RecordInput& input, const ScanRequest& request)
      : FileRanges(input, input.files(), request),
        input_(input),
        files_(input.files()),
        record_bytes_(input.framing().record_bytes),
        lines_(request.host, files_),
        blocks_(input) {}

  void read_range(Split split, LazyScan& scan) const override {
    for (const FilePart& part : files_.parts(split)) {
      if (is_wanted(part.file)) {
        blocks_.read(part,
                     [&](const RecordBytes& bytes) { input_.format().records(bytes)->emit(scan); });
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
  const RecordInput& input_;
  const InputFiles& files_;
  std::uint64_t record_bytes_;
  LineFinder lines_;
  RecordBlocks blocks_;
};

}  // namespace

std::unique_ptr<Splits> record_ranges(const RecordInput& input, const ScanRequest& request) {
  return std::make_unique<RecordRanges>(input, request);
}

}  // namespace quern::detail
