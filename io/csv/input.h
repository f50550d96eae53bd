#pragma once

#include <memory>

#include "csv/file_set.h"
#include "csv/values.h"
#include "files/lenient_input.h"
#include "runtime/text_source.h"

namespace quern::detail {

class Engine;

/// Delimited files and what is known of their columns, however the files are cut up.
class CsvInput final : public LenientInput {
 public:
  /// Reads the headers and a sample. Collective.
  CsvInput(Engine& engine, std::vector<InputFile> files, const ReadOptions& options,
           std::istream* stream);

  const FileSet& files() const { return files_; }
  const std::vector<ColumnFormat>& columns() const { return columns_; }

  /// Whether the types come from the heads of streams that can be read again. Those are then
  /// sampled all over, as plain files are, once a value calls the types into doubt.
  bool may_sample_more() const { return may_sample_more_; }
  /// Does so now, if they can be. Collective.
  void sample_all_over();

  Schema schema() const override;
  std::uint64_t size() const override { return files_.size(); }
  bool reads(const std::string& path) const override;
  std::string describe() const override;

  bool can_start_over() const override { return can_start_over_; }
  Type narrower_type(std::size_t column, Type wanted) const override;
  void retype(const Retyping& retyping) override;

 private:
  /// Has rank 0 `infer` the spellings, and the others take its word. Collective.
  void share_spellings(const std::function<bool()>& infer);

  FileSet files_;
  std::vector<ColumnFormat> columns_;
  std::string description_;
  bool can_start_over_ = true;
  bool may_sample_more_ = false;
};

/// A Source whose positions are the bytes of the files.
std::shared_ptr<Source> read_by_position(Engine& engine, const std::shared_ptr<CsvInput>& input);

/// A Source with a stream for each file.
std::shared_ptr<Source> read_as_streams(const std::shared_ptr<CsvInput>& input);

}  // namespace quern::detail
