#pragma once

#include <map>
#include <mutex>

#include "common/format.h"
#include "common/lenient_input.h"
#include "formats/parquet/read/footer.h"

namespace quern::detail::parquet {

/// An open file, whose columns convert to the input's types.
struct MatchedFile : OpenFile {
  /// For each of the input's columns, the file's, if it has it.
  std::vector<const FileColumn*> matches = {};
};

/// Its positions are the rows of all files.
class ParquetInput final : public LenientInput {
 public:
  struct Group {
    std::size_t file;
    std::size_t number;  ///< in the file
    std::uint64_t start;
    std::uint64_t rows;
  };

  /// Reads the footers. Collective.
  ParquetInput(Host& host, std::vector<InputFile> files, const ReadOptions& options);

  const std::vector<InputFile>& files() const { return files_; }
  /// Those that have rows.
  const std::vector<Group>& groups() const { return groups_; }
  /// The visible ones, which come first in the schema.
  std::size_t width() const { return fields_.size(); }
  Type type_of(std::size_t column) const { return schema_[column].type; }
  /// Of any column but the file functions: the visible one that it is read from.
  std::optional<std::size_t> source_of(std::size_t column) const;
  /// About what a row of those columns takes.
  std::uint64_t row_bytes(const std::vector<bool>& columns) const;

  /// It keeps the last few. For many threads.
  std::shared_ptr<const MatchedFile> open(std::size_t file) const;
  /// Whether the statistics allow that a row of the group passes the conditions.
  bool may_pass(const MatchedFile& file, const Group& group,
                const std::vector<ExprPtr>& conditions) const;

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return rows_; }
  std::string describe() const override;
  std::string explain(const ScanRequest& request) const override;
  SourceTraits traits() const override;
  std::unique_ptr<Splits> cut(const ScanRequest& request) override;

 private:
  /// What the files of one schema have in common.
  struct Layout {
    std::vector<Field> fields;
    std::vector<bool> is_nested;
    std::vector<std::string> units;
  };
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const MatchedFile> file;
  };

  OpenFile read_footer(std::size_t file) const;
  Bytes summary_of(std::size_t file) const;
  void add_layout(std::string_view saved);
  void add_fields(const Layout& layout);
  void expect_columns(std::size_t file, const std::vector<bool>& used) const;

  std::vector<InputFile> files_;
  std::vector<Layout> layouts_;
  std::vector<std::size_t> layout_of_;
  /// Of the files that cannot be opened, which matter only if a job wants their rows.
  std::map<std::size_t, std::string> failures_;
  std::vector<Group> groups_;
  std::uint64_t rows_ = 0;
  double plain_bytes_ = 0;
  Schema fields_;
  std::vector<std::string> units_;
  Schema schema_;
  std::vector<std::size_t> instants_;

  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::shared_ptr<Slot>> open_;
};

std::unique_ptr<Splits> cut_groups(const ParquetInput& input, const ScanRequest& request);

}  // namespace quern::detail::parquet
