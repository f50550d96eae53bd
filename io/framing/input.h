#pragma once

#include "files/input_files.h"
#include "files/text.h"
#include "framing/format.h"

namespace quern::detail {

/// A pipe of up to so many bytes is kept whole, so that it serves for more than one job.
constexpr std::uint64_t kept_pipe_bytes = 8 << 20;

/// With its columns, a block of records stays in the L2 cache.
constexpr std::size_t record_block_bytes = 128 << 10;

/// Files of one RecordFormat, however they are cut up.
class RecordInput final : public LenientInput {
 public:
  RecordInput(Host& host, std::unique_ptr<RecordFormat> format, std::vector<InputFile> files,
              const ReadOptions& options, std::istream* stream);

  const InputFiles& files() const { return files_; }
  const RecordFormat& format() const { return *format_; }
  const Framing& framing() const { return framing_; }

  Schema schema() const override { return format_->schema(); }
  std::uint64_t size() const override { return files_.size(); }
  std::uint64_t bytes_per_position() const override { return format_->growth(); }
  std::string describe() const override;
  SourceTraits traits() const override;
  std::vector<bool> files_for(const ScanRequest& request) const override;
  std::unique_ptr<Splits> cut(const ScanRequest& request) override;

  void retype(const Retyping& retyping) override { format_->retype(retyping); }

  /// As in its traits.
  bool can_be_reread() const { return can_be_reread_; }
  std::size_t streams() const;

  /// Reads a file's head from its start. `rest` gets what was read beyond it.
  FileHead read_head(std::size_t file, ByteStream& stream, std::string& rest) const;

  /// How many of `bytes`, which start with a record, are surely whole records.
  std::size_t whole_bytes(std::string_view bytes) const;

  /// Why bytes with no whole record in reach are refused.
  Fault too_long() const;

 private:
  void skip_bytes(FileHead& head, ByteStream& stream) const;
  std::vector<std::string> read_lines(FileHead& head, ByteStream& stream, std::string& rest) const;

  std::unique_ptr<RecordFormat> format_;
  Framing framing_;
  InputFiles files_;
  bool can_be_reread_;
};

/// Collective.
std::unique_ptr<Splits> record_ranges(const RecordInput& input, const ScanRequest& request);
std::unique_ptr<Splits> record_streams(const RecordInput& input, const ScanRequest& request);

}  // namespace quern::detail
