// A row belongs to the split in which it starts. So that splits can be checked to meet, a file's
// preamble counts as one row, its footer as part of the last, and a file that is left out as one.

#include <algorithm>
#include <utility>

#include "common/file_filter.h"
#include "common/line_finder.h"
#include "formats/csv/file_rows.h"
#include "formats/csv/row_starts.h"

namespace quern::detail {
namespace {

class CsvRanges final : public FileRanges {
 public:
  CsvRanges(const CsvInput& input, SettledStates& settled, const ScanRequest& request)
      : FileRanges(input, input.files(), request),
        input_(input),
        files_(input.files()),
        lines_(request.host, files_),
        settled_(settled) {
    own_shape().guesses_starts = true;
  }

  void read_range(Split split, LazyScan& scan) const override {
    bool has_started = false;
    for (const FilePart& part : files_.parts(split)) {
      const std::uint64_t start = files_.start_of(part.file);
      if (part.begin == 0 && !std::exchange(has_started, true)) {
        scan.starts_at(start);
      }
      if (!is_wanted(part.file)) {
        if (part.begin == 0) {
          scan.ends_at(files_.start_of(part.file + 1));
        }
        continue;
      }
      const FileText text = files_.open(part.file);
      const Layout& layout = files_.layout(part.file);
      const std::uint64_t end = std::min(part.end, text.size());
      const std::uint64_t first = first_row(text, layout, {part.file, part.begin, end}, split);
      if (part.begin != 0 && first >= end) {
        continue;
      }
      if (!std::exchange(has_started, true)) {
        scan.starts_at(start + first);
      }
      FileRows rows(input_, part.file, start, scan);
      const std::uint64_t next = read_rows(text, layout, first, end, start, rows);
      scan.ends_at(next < text.size() ? start + next : files_.start_of(part.file + 1));
    }
  }

  std::uint64_t survey(std::uint64_t split) const override {
    const FilePart last = files_.parts(range_of(split)).back();
    const FileText text = files_.open(last.file);
    return survey_bytes(text, files_.layout(last.file), last.begin,
                        std::min(last.end, text.size()));
  }

  bool settle(std::span<const std::uint64_t> surveys) override {
    std::vector<State> states = {State::RowStart};
    for (const Survey survey : surveys) {
      states.push_back(state_after(survey, states.back()));
    }
    return settled_.emplace(shape().size, std::move(states)).second;
  }

  std::vector<Place> locate(std::span<const std::uint64_t> positions) override {
    return lines_.locate(positions);
  }

 private:
  // Where the first row after the preamble starts in a part; if none does, its end or later.
  std::uint64_t first_row(const Text& text, const Layout& layout, const FilePart& part,
                          Split split) const {
    if (part.begin <= layout.preamble.size() || part.begin >= part.end) {
      return std::max<std::uint64_t>(part.begin, layout.preamble.size());
    }
    const std::optional<State> known = settled_state(split.begin);
    const State state = known ? *known : guess_state(text, layout, part.begin);
    return find_row_start(text, layout.dialect, state, part.begin, part.end);
  }

  std::optional<State> settled_state(std::uint64_t position) const {
    for (const auto& [split_size, states] : settled_) {
      if (position % split_size == 0) {
        return states[position / split_size];
      }
    }
    return std::nullopt;
  }

  const CsvInput& input_;
  const FileSet& files_;
  LineFinder lines_;
  SettledStates& settled_;
};

}  // namespace

std::unique_ptr<Splits> csv_ranges(const CsvInput& input, SettledStates& settled,
                                   const ScanRequest& request) {
  return std::make_unique<CsvRanges>(input, settled, request);
}

}  // namespace quern::detail
