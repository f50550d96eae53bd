// A row belongs to the split in which it starts. So that splits can be checked to meet, a file's
// preamble counts as one row, and its footer as part of the last.

#include <algorithm>
#include <map>
#include <utility>

#include "csv/file_rows.h"
#include "csv/row_starts.h"
#include "runtime/engine.h"

namespace quern::detail {
namespace {

class CsvSource final : public GuessingSource {
 public:
  CsvSource(Engine& engine, const std::shared_ptr<CsvInput>& input)
      : GuessingSource(input), engine_(engine), input_(*input), files_(input->files()) {}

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

  // The bytes from one position to the next are counted in pieces, by all threads of all ranks.
  std::vector<Place> locate(std::span<const std::uint64_t> positions) override {
    std::vector<FilePart> pieces;
    std::vector<std::size_t> last_pieces;
    for (const std::uint64_t position : positions) {
      cut_pieces(files_.parts({position, position + 1}).at(0), pieces);
      last_pieces.push_back(pieces.size() - 1);
    }
    const std::vector<std::uint64_t> lines = count_lines_in(pieces);
    std::vector<Place> places;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      located_line_ = (pieces[i].begin == 0 ? 1 : located_line_) + lines[i];
      if (i == last_pieces[places.size()]) {
        places.push_back({files_.files()[pieces[i].file].path, located_line_});
      }
    }
    return places;
  }

 private:
  // At least one, from the last place that was located or from the start of the file.
  void cut_pieces(const FilePart& place, std::vector<FilePart>& pieces) {
    constexpr std::uint64_t step = 4 << 20;
    std::uint64_t begin =
        place.file == located_.file && place.begin >= located_.begin ? located_.begin : 0;
    do {
      pieces.push_back({place.file, begin, std::min(begin + step, place.begin)});
      begin += step;
    } while (begin < place.begin);
    located_ = place;
  }

  std::vector<std::uint64_t> count_lines_in(const std::vector<FilePart>& pieces) const {
    Cluster& cluster = engine_.cluster();
    std::vector<std::uint64_t> own((pieces.size() + cluster.size() - 1 - cluster.rank()) /
                                   cluster.size());
    engine_.team().for_each(own.size(), [&](std::size_t index, std::size_t) {
      const FilePart& piece = pieces[index * cluster.size() + cluster.rank()];
      own[index] = count_lines(files_.open(piece.file), piece.begin, piece.end);
    });
    return gather_dealt(cluster, own, pieces.size());
  }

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

  Engine& engine_;
  const CsvInput& input_;
  const FileSet& files_;
  FilePart located_{};
  std::uint64_t located_line_ = 1;
  /// By split size, the true state at the start of each split.
  std::map<std::uint64_t, std::vector<State>> settled_;
};

}  // namespace

std::shared_ptr<Source> read_by_position(Engine& engine, const std::shared_ptr<CsvInput>& input) {
  return std::make_shared<CsvSource>(engine, input);
}

}  // namespace quern::detail
