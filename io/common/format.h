#pragma once

// A format's entry in the registry. Its folder's `add_NAME_formats` adds one or more, and sets only
// the members that it has.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/encoder.h"
#include "connector/consumer.h"
#include "connector/host.h"
#include "expr/expr.h"
#include "files/destination.h"
#include "files/listing.h"
#include "files/stream.h"
#include "quern/read.h"
#include "quern/write.h"

namespace quern::detail {

/// A hidden column of plain lines, which has their bytes even if those are not UTF-8.
constexpr std::string_view unchecked_line = "#line";

/// For a format whose files hold those of another.
struct Envelope {
  std::function<StreamPtr(StreamPtr file)> unwrap;
  /// The columns to show, from those that the content names.
  std::function<std::vector<std::string>(std::vector<std::string> names)> columns;
  /// Whether a column is text, whatever its values look like.
  std::function<bool(const std::string& name)> holds_text;
};

/// For one input, or for consecutive ones of one format.
struct InputRequest {
  Host& host;
  /// All that the caller has named, in other formats too.
  const std::vector<std::string>& inputs;
  /// Of a format that claims an input by its name: that one. Else its files.
  std::string_view name;
  const std::vector<InputFile>& files;
  std::istream* stream;  ///< if given, it stands for the one file
  const ReadOptions& options;
  std::optional<Envelope> envelope = {};
};

struct OpenedInput {
  std::shared_ptr<Source> source;
  /// What is left for a step above it to make of names and types; nothing if it has seen to all.
  std::optional<ReadOptions> declared = {};
  /// A hidden column that each row must pass, like a filter.
  std::optional<std::size_t> condition = {};
  /// For `infer_schema`, if it knows more than its types. Collective.
  std::function<std::vector<ColumnSpec>()> specs = {};
};

struct OutputRequest {
  Host& host;
  const std::string& path;
  const WriteOptions& options;
  std::function<bool(const std::string& path)> is_input;
};

struct OpenedOutput {
  /// It takes bytes, or lays the rows out itself.
  std::variant<std::shared_ptr<Sink>, std::shared_ptr<BatchSink>> sink;
  /// Computes what the sink takes from the visible columns. Default: those as they are.
  std::function<Selected(const Schema&)> fit = {};
  /// If set, rows come sorted by these columns, and the job fails if two have the same.
  std::vector<std::string> unique_key = {};
};

struct Format {
  std::string_view name;
  /// They choose it for an output. The first is that of the files that quern names.
  std::vector<std::string_view> extensions = {};
  /// They choose it for an input, before that of any compression.
  std::vector<std::string_view> input_extensions = {};
  /// Whether a part of a file may be named, as in "FILE.h5:/PATH".
  bool has_parts = false;
  /// Whether `ReadOptions::input_format` may name it.
  bool is_nameable = false;

  /// Throws a usage Error if its own options make no sense. It sees those of every input.
  std::function<void(const ReadOptions&)> check_input = {};
  /// An input's format is the first that claims its name, which is asked on rank 0. A file's is the
  /// first that the options claim, else its first 8 bytes, else its extension; else it is CSV.
  std::function<bool(const std::string& input)> claims_name = {};
  std::function<bool(const ReadOptions&)> claims_options = {};
  std::function<bool(std::string_view start)> claims_start = {};
  /// Collective.
  std::function<OpenedInput(const InputRequest&)> open = {};

  /// For a format whose outputs are not files, and take `WriteOptions::mode` and `key`.
  std::function<bool(const std::string& path)> claims_output = {};
  /// Whether it is laid out by `WriteOptions::schema`.
  bool needs_schema = false;
  /// Whether its rows come with the hidden offsets of their instants, after the visible columns.
  bool keeps_offsets = false;
  std::function<void(const std::string& path, const WriteOptions&)> check_output = {};
  /// Collective.
  std::function<OpenedOutput(const OutputRequest&)> create = {};
  /// For a folder of files. For many threads.
  std::function<std::unique_ptr<FileEncoder>(const Schema&)> start_file = {};
};

using Formats = std::vector<Format>;

/// All that this build has.
const Formats& all_formats();

/// A null pointer if none is so called, in any case.
const Format* find_format(std::string_view name);

bool has_extension(std::string_view path, const std::vector<std::string_view>& extensions);

/// The file that an input names, and the part of it, which is "/" if it names none.
std::pair<std::string, std::string> file_and_part(const std::string& input);

/// For an input whose rows have no places. Throws if the options ask to pass over bad ones, and it
/// is the only input.
void expect_no_leniency(const InputRequest& request);

}  // namespace quern::detail
