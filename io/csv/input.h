#pragma once

#include <memory>
#include <optional>

#include "csv/file_set.h"
#include "csv/rejects.h"
#include "csv/values.h"
#include "option_prefix.h"
#include "runtime/text_source.h"

namespace quern::detail {

class Engine;

/// Delimited files and what is known of their columns, however the files are cut up.
class CsvInput final : public TextInput {
 public:
  /// Reads the headers and a sample. Collective.
  CsvInput(Engine& engine, std::vector<InputFile> files, const ReadOptions& options,
           std::istream* stream);

  const FileSet& files() const { return files_; }
  const std::vector<ColumnFormat>& columns() const { return columns_; }

  Schema schema() const override;
  std::uint64_t size() const override { return files_.size(); }
  bool reads(const std::string& path) const override;
  std::string describe() const override;

  bool can_start_over() const override { return can_start_over_; }
  Type narrower_type(std::size_t column, Type wanted) const override;
  void retype(const Retyping& retyping) override;
  RejectLog* rejects() override { return rejects_ ? &*rejects_ : nullptr; }
  void rethrow() const override { rethrow_with_prefix(files_.options().option_prefix); }

 private:
  FileSet files_;
  std::vector<ColumnFormat> columns_;
  std::string description_;
  bool can_start_over_ = true;
  std::optional<RejectFile> rejects_;
};

/// A Source whose positions are the bytes of the files.
std::shared_ptr<Source> read_by_position(Engine& engine, const std::shared_ptr<CsvInput>& input);

/// A Source with a stream for each file.
std::shared_ptr<Source> read_as_streams(const std::shared_ptr<CsvInput>& input);

}  // namespace quern::detail
