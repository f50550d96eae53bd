#include "common/partitioned_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "columns/rows.h"
#include "common/encoded_output.h"
#include "common/row_grouper.h"
#include "files/folder_keys.h"
#include "files/output_folder.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t file_rows = 1 << 20;
constexpr std::size_t most_partitions = 100'000;

/// The rows come sorted by their partitions, so each has as few files as its size allows.
class PartitionSink final : public BatchSink {
 public:
  PartitionSink(const OutputRequest& request, const Format& format)
      : host_(request.host),
        format_(format),
        has_one_file_each_(!request.options.file_per.empty()),
        option_(has_one_file_each_ ? "file_per" : "partition_by"),
        names_(has_one_file_each_ ? std::vector{request.options.file_per}
                                  : request.options.partition_by),
        path_(request.path.substr(0, request.path.find_last_not_of('/') + 1)),
        folder_(request.host, request.path, request.options.mode == ImportMode::Replace,
                request.is_input),
        grouper_(request.host, {.most_rows = file_rows, .deals_labels = has_one_file_each_}) {}

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    choose_columns(schema);
    folder_.start();
    grouper_.start(stored_.size());
    open_.clear();
    return {.sorted_by = keys_, .round_bytes = host_.round_bytes()};
  }

  void consume(const Task& task, const Batch& batch) override {
    const Batch stored = pick_columns(batch, stored_);
    const RowList rows = all_rows(batch.rows());
    for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      end = static_cast<std::size_t>(
          std::ranges::partition_point(rows,
                                       [&](std::uint32_t row) {
                                         return row <= begin ||
                                                compare_rows(batch, begin, batch, row, keys_) == 0;
                                       }) -
          rows.begin());
      grouper_.add(task, slice(stored, begin, end - begin), label_of(batch, begin));
    }
  }

  bool holds_rounds() const override { return true; }
  bool joins_splits() const override { return true; }
  bool end_round() override {
    write_files(false);
    return true;
  }

  void flush() override {
    write_files(true);
    folder_.flush();
  }
  void commit() override { folder_.commit(); }

 private:
  void choose_columns(const Schema& schema) {
    schema_ = schema;
    keys_.clear();
    for (const std::string& name : names_) {
      try {
        const std::size_t column = field_index(schema, name);
        if (std::ranges::count(keys_, column, &SortKey::column) != 0) {
          throw Error(in_quotes(name) + " is named twice");
        }
        keys_.push_back({column});
      } catch (const Error& error) {
        throw error.at(Setting{option_});
      }
    }
    stored_.clear();
    stored_schema_.clear();
    for (std::size_t column = 0; column < schema.size(); ++column) {
      if (has_one_file_each_ || std::ranges::count(keys_, column, &SortKey::column) == 0) {
        stored_.push_back(column);
        stored_schema_.push_back(schema[column]);
      }
    }
    if (stored_.empty() || stored_schema_[0].hidden) {
      throw Error(setting("partition_by") +
                  " names every column, and so leaves none for the files");
    }
  }

  // A path of folders, or the stem of a file.
  std::string label_of(const Batch& batch, std::size_t row) const {
    std::string folder;
    for (const SortKey& key : keys_) {
      const Field& field = schema_[key.column];
      Column value = repeat(batch[key.column], row, 1);
      if (field.type == Type::Float64) {
        value.floats()[0] += 0.0;  // which makes -0 the 0 that it is sorted with
        value = field.bits == 32 ? as_float32_prints(std::move(value)) : std::move(value);
      }
      const auto text = value.is_null(0) ? std::nullopt : std::optional(value_text(value, 0));
      folder += has_one_file_each_ ? stem_for(text) : folder_name({field.name, text}) + "/";
    }
    return folder;
  }

  struct File {
    std::string name;
    std::unique_ptr<FileEncoder> encoder;
    std::vector<Batch> pieces = {};
    bool exists = false;
  };

  std::string name_of(const RowGrouper::Group& group) const {
    return fmt::format("{}{}{}{}", group.label,
                       has_one_file_each_ ? "" : fmt::format("part-{:06}", group.place),
                       format_.extensions[0], path_.substr(without_compression(path_).size()));
  }

  void write_files(bool is_last) {
    for (RowGrouper::Group& group : grouper_.end_round(is_last)) {
      if (open_.empty() || open_.back().name != name_of(group)) {
        open_.push_back({name_of(group), format_.start_file(stored_schema_)});
      }
      std::ranges::move(group.pieces, std::back_inserter(open_.back().pieces));
    }
    if (grouper_.labels() > most_partitions) {
      throw Error("there are more than the limit of 100,000 partitions",
                  "give " + setting(option_) + " columns with fewer values");
    }
    const std::size_t ended =
        open_.size() - (has_one_file_each_ && !is_last && !open_.empty() ? 1 : 0);
    if (const auto failure =
            host_.try_each(open_.size(), [&](std::size_t i) { write(open_[i], i < ended); })) {
      std::rethrow_exception(failure->exception);
    }
    open_.erase(open_.begin(), open_.begin() + static_cast<std::ptrdiff_t>(ended));
  }

  void write(File& file, bool has_ended) const {
    std::string bytes =
        file.pieces.empty() ? "" : file.encoder->add(std::exchange(file.pieces, {}));
    bytes += has_ended ? file.encoder->finish() : "";
    if (!bytes.empty()) {
      compress_as(path_, bytes);
      folder_.write(file.name, bytes, std::exchange(file.exists, true));
    }
  }

  Host& host_;
  const Format& format_;
  bool has_one_file_each_;
  std::string option_;
  std::vector<std::string> names_;
  std::string path_;
  OutputFolder folder_;
  RowGrouper grouper_;
  Schema schema_;
  SortKeys keys_;
  std::vector<std::size_t> stored_;
  Schema stored_schema_;
  std::vector<File> open_;  // between rounds, at most one that may go on
};

}  // namespace

OpenedOutput partitioned_output(const OutputRequest& request, const Format& format) {
  return {std::make_shared<PartitionSink>(request, format)};
}

}  // namespace quern::detail
