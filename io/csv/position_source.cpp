// A row belongs to the split in which it starts. So that splits can be checked to meet, a file's
// preamble counts as one row, and its footer as part of the last.

#include <algorithm>
#include <map>
#include <utility>

#include "csv/file_rows.h"
#include "csv/row_starts.h"
#include "files/line_finder.h"

namespace quern::detail {
namespace {

class CsvSource final : public GuessingSource {
 public:
  CsvSource(Engine& engine, const std::shared_ptr<CsvInput>& input)
      : GuessingSource(input), input_(*input), files_(input->files()), lines_(engine, files_) {}

  void read_lazily(Split split, LazyScan& scan) const override {
    bool has_started = false;
    for (const FilePart& part : files_.parts(split)) {
      const std::uint64_t start = files_.start_of(part.file);
      if (part.begin == 0 && !std::exchange(has_started, true)) {
        scan.starts_at(start);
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

  std::uint64_t survey(Split split) const override {
    const FilePart last = files_.parts(split).back();
    const FileText text = files_.open(last.file);
    return survey_bytes(text, files_.layout(last.file), last.begin,
                        std::min(last.end, text.size()));
  }

  bool settle(std::uint64_t split_size, std::span<const std::uint64_t> surveys) override {
    std::vector<State> states = {State::RowStart};
    for (const Survey survey : surveys) {
      states.push_back(state_after(survey, states.back()));
    }
    return settled_.emplace(split_size, std::move(states)).second;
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
  /// By split size, the true state at the start of each split.
  std::map<std::uint64_t, std::vector<State>> settled_;
};

}  // namespace

std::shared_ptr<Source> read_by_position(Engine& engine, const std::shared_ptr<CsvInput>& input) {
  return std::make_shared<CsvSource>(engine, input);
}

}  // namespace quern::detail
