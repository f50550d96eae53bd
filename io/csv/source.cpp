// A row belongs to the split in which it starts. So that splits can be checked to meet, a file's
// preamble counts as one row.

#include "csv/source.h"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <utility>

#include "csv/file_rows.h"
#include "csv/row_starts.h"
#include "runtime/engine.h"

namespace quern::detail {
namespace {

class CsvSource final : public GuessingSource {
 public:
  CsvSource(Engine& engine, std::unique_ptr<FileSet> files, std::vector<ColumnFormat> columns,
            std::string description)
      : engine_(engine),
        files_(std::move(files)),
        columns_(std::move(columns)),
        description_(std::move(description)) {}

  Schema schema() const override { return schema_of(columns_); }
  std::uint64_t size() const override { return files_->size(); }
  bool reads(const std::string& path) const override { return is_among(path, files_->files()); }
  std::string describe() const override { return description_; }

  void read_lazily(Split split, LazyScan& scan) const override {
    bool has_started = false;
    for (const FilePart& part : files_->parts(split)) {
      const InputFile& file = files_->files()[part.file];
      const std::uint64_t start = files_->start_of(part.file);
      if (part.begin == 0 && !std::exchange(has_started, true)) {
        scan.starts_at(start);
      }
      const FileText text(file);
      const Layout& layout = files_->layout(part.file, text);
      const std::uint64_t first = first_row(text, layout, part, split);
      if (part.begin != 0 && first >= part.end) {
        continue;
      }
      if (!std::exchange(has_started, true)) {
        scan.starts_at(start + first);
      }
      try {
        FileRows rows(file.path, layout, columns_, scan);
        scan.ends_at(start + read_rows(text, layout, first, part.end, text.size(), rows));
      } catch (InputError& error) {
        error.position += start;
        throw;
      }
    }
  }

  std::uint64_t survey(Split split) const override {
    const FilePart last = files_->parts(split).back();
    const FileText text(files_->files()[last.file]);
    try {
      return survey_bytes(text, files_->layout(last.file, text), last.begin, last.end);
    } catch (const Error&) {
      return 0;  // Reading meets the same error, unless an earlier one comes first.
    }
  }

  bool settle(std::uint64_t split_size, std::span<const std::uint64_t> surveys) override {
    std::vector<State> states = {State::RowStart};
    for (const Survey survey : surveys) {
      states.push_back(state_after(survey, states.back()));
    }
    return settled_.emplace(split_size, std::move(states)).second;
  }

  void widen(const Widening& widening) override { columns_[widening.column].type = widening.type; }

  std::string locate(std::uint64_t position) const override {
    constexpr std::uint64_t step = 4 << 20;
    const FilePart place = files_->parts({position, position + 1}).at(0);
    const InputFile& file = files_->files()[place.file];
    const FileText text(file);
    Cluster& cluster = engine_.cluster();
    std::atomic<std::uint64_t> lines = 0;
    engine_.team().for_each(
        place.begin / step / cluster.size() + 1, [&](std::size_t index, std::size_t) {
          const std::uint64_t begin = (index * cluster.size() + cluster.rank()) * step;
          lines += count_lines(text, begin, std::min(begin + step, place.begin));
        });
    return fmt::format("{}:{}", printable(file.path), cluster.sum(lines) + 1);
  }

 private:
  // Where the first row after the preamble starts in a part; if none does, its end or later.
  std::uint64_t first_row(const Text& text, const Layout& layout, const FilePart& part,
                          Split split) const {
    if (part.begin <= layout.preamble.size()) {
      return layout.preamble.size();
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
  std::unique_ptr<FileSet> files_;
  std::vector<ColumnFormat> columns_;
  std::string description_;
  /// By split size, the true state at the start of each split.
  std::map<std::uint64_t, std::vector<State>> settled_;
};

}  // namespace

std::shared_ptr<Source> csv_source(Engine& engine, std::unique_ptr<FileSet> files,
                                   std::vector<ColumnFormat> columns, std::string description) {
  return std::make_shared<CsvSource>(engine, std::move(files), std::move(columns),
                                     std::move(description));
}

}  // namespace quern::detail
