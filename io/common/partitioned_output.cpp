#include "common/partitioned_output.h"

#include <fmt/format.h>

#include <algorithm>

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
        names_(request.options.partition_by),
        path_(request.path.substr(0, request.path.find_last_not_of('/') + 1)),
        folder_(request.host, request.path, request.options.mode == ImportMode::Replace,
                request.is_input),
        grouper_(request.host, file_rows) {}

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    choose_columns(schema);
    folder_.start();
    grouper_.start(stored_.size());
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
      grouper_.add(task, slice(stored, begin, end - begin), folder_of(batch, begin));
    }
  }

  bool holds_rounds() const override { return true; }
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
        throw error.at(Setting{"partition_by"});
      }
    }
    stored_.clear();
    stored_schema_.clear();
    for (std::size_t column = 0; column < schema.size(); ++column) {
      if (std::ranges::count(keys_, column, &SortKey::column) == 0) {
        stored_.push_back(column);
        stored_schema_.push_back(schema[column]);
      }
    }
    if (stored_.empty() || stored_schema_[0].hidden) {
      throw Error(setting("partition_by") +
                  " names every column, and so leaves none for the files");
    }
  }

  std::string folder_of(const Batch& batch, std::size_t row) const {
    std::string folder;
    for (const SortKey& key : keys_) {
      const Field& field = schema_[key.column];
      Column value = repeat(batch[key.column], row, 1);
      if (field.type == Type::Float64) {
        value.floats()[0] += 0.0;  // which makes -0 the 0 that it is sorted with
        value = field.bits == 32 ? as_float32_prints(std::move(value)) : std::move(value);
      }
      folder += folder_name({field.name, value.is_null(0) ? std::nullopt
                                                          : std::optional(value_text(value, 0))}) +
                "/";
    }
    return folder;
  }

  void write_files(bool is_last) {
    std::vector<RowGrouper::Group> files = grouper_.end_round(is_last);
    if (grouper_.labels() > most_partitions) {
      throw Error("there are more than the limit of 100,000 partitions",
                  "give " + setting("partition_by") + " columns with fewer values");
    }
    const std::string_view compression =
        std::string_view(path_).substr(without_compression(path_).size());
    const auto failure = host_.try_each(files.size(), [&](std::size_t i) {
      std::string bytes = format_.encode_file(stored_schema_, std::exchange(files[i].pieces, {}));
      compress_as(path_, bytes);
      folder_.write(fmt::format("{}part-{:06}{}{}", files[i].label, files[i].place,
                                format_.extensions[0], compression),
                    bytes);
    });
    if (failure) {
      std::rethrow_exception(failure->exception);
    }
  }

  Host& host_;
  const Format& format_;
  std::vector<std::string> names_;
  std::string path_;
  OutputFolder folder_;
  RowGrouper grouper_;
  Schema schema_;
  SortKeys keys_;
  std::vector<std::size_t> stored_;
  Schema stored_schema_;
};

}  // namespace

OpenedOutput partitioned_output(const OutputRequest& request, const Format& format) {
  return {std::make_shared<PartitionSink>(request, format)};
}

}  // namespace quern::detail
