#pragma once

// A format of records that can be found from any offset: they have one size, or each is a line.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/lenient_input.h"

namespace quern::detail {

struct Framing {
  /// 0 if a record is a line.
  std::uint64_t record_bytes = 0;
  std::uint64_t skipped_bytes = 0;
  std::uint64_t header_lines = 0;
};

/// What comes before a file's records.
struct FileHead {
  std::size_t file;
  std::string path;
  std::uint64_t bytes = 0;
  /// What the format has made of the header's lines.
  std::vector<std::string> values = {};
};

constexpr std::size_t record_padding = 64;

/// Whole records, less perhaps the end of a file's last. Kernels may read `record_padding` bytes on
/// both sides of them.
struct RecordBytes {
  std::string_view bytes;
  std::uint64_t position;
  const FileHead& head;
  const LenientInput& input;
};

/// What rows leave to the rows after them, as a format sees fit.
using Carried = std::vector<ColumnPtr>;

class Records {
 public:
  virtual ~Records() = default;

  /// For an ordered format, before `emit` and in the order of the input.
  virtual void carry(Carried& /*carried*/) {}

  /// Passes the good rows on, and rejects the others. On any thread.
  virtual void emit(LazyScan& scan) = 0;
};

class RecordInput;

class RecordFormat {
 public:
  virtual ~RecordFormat() = default;

  virtual Framing framing() const = 0;
  /// With the file functions.
  virtual Schema schema() const = 0;
  /// Such as "records of 40 bytes".
  virtual std::string describe() const = 0;

  /// For a format that finds its columns in the files. The first is collective, and comes first.
  virtual void survey(Host& /*host*/, const RecordInput& /*input*/) {}
  virtual std::vector<Type> narrower_types() const { return {}; }
  virtual void retype(const Retyping& /*retyping*/) {}

  /// About how many times its bytes a record takes as columns.
  virtual std::uint64_t growth() const { return 1; }

  /// Whether a row depends on those before it.
  virtual bool is_ordered() const { return false; }

  /// Throws an Error that names the place.
  virtual void read_header(const std::vector<std::string>& /*lines*/, FileHead& /*head*/) const {}

  /// The result refers to all that `bytes` does.
  virtual std::unique_ptr<Records> records(const RecordBytes& bytes) const = 0;
};

/// The rows of `files`, split by position unless a file or the format needs a stream. `stream`, if
/// given, stands for the one file.
std::shared_ptr<Source> record_source(Host& host, std::unique_ptr<RecordFormat> format,
                                      std::vector<InputFile> files, const ReadOptions& options,
                                      std::istream* stream);

}  // namespace quern::detail
