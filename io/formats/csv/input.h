#pragma once

#include <map>
#include <memory>

#include "common/lenient_input.h"
#include "connector/host.h"
#include "connector/splits.h"
#include "formats/csv/file_set.h"
#include "formats/csv/machine.h"
#include "formats/csv/values.h"
#include "typing/typed_columns.h"

namespace quern::detail {

/// By split size, the true state at the start of each split.
using SettledStates = std::map<std::uint64_t, std::vector<State>>;

/// Delimited files and what is known of their columns, however the files are cut up.
class CsvInput final : public LenientInput {
 public:
  /// Reads the headers and a sample. Collective.
  CsvInput(Host& host, std::vector<InputFile> files, const ReadOptions& options,
           std::istream* stream, const std::optional<Envelope>& envelope);

  const FileSet& files() const { return files_; }
  const TypedColumns& columns() const { return columns_; }

  /// Whether the types come from the heads of streams that can be read again. Those are then
  /// sampled all over, as plain files are, once a value calls the types into doubt.
  bool may_sample_more() const { return may_sample_more_; }
  /// Does so now, if they can be. Collective.
  void sample_all_over();

  Schema schema() const override { return columns_.schema(); }
  std::uint64_t size() const override { return files_.size(); }
  std::string describe() const override { return description_ + columns_.notes(); }

  SourceTraits traits() const override;
  std::unique_ptr<Splits> cut(const ScanRequest& request) override;
  void retype(const Retyping& retyping) override;

 private:
  /// Has rank 0 `infer` the spellings, and the others take its word. Collective.
  void share_spellings(const std::function<bool()>& infer);

  FileSet files_;
  TypedColumns columns_;
  std::string description_;
  bool can_start_over_ = true;
  bool may_sample_more_ = false;
  SettledStates settled_;
};

/// Ranges of the bytes of the files. Collective.
std::unique_ptr<Splits> csv_ranges(const CsvInput& input, SettledStates& settled,
                                   const ScanRequest& request);

/// A stream for each file.
std::unique_ptr<Splits> csv_streams(const CsvInput& input, const ScanRequest& request);

}  // namespace quern::detail
