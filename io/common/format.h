#pragma once

// A format's entry in the registry. Its folder's `add_NAME_formats` adds one or more, and sets only
// the members that it has.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/encoder.h"
#include "connector/host.h"
#include "expr/expr.h"
#include "files/destination.h"
#include "files/listing.h"
#include "files/stream.h"
#include "quern/read.h"
#include "quern/write.h"

namespace quern::detail {

/// For a format whose files hold those of another.
struct Envelope {
  std::function<StreamPtr(StreamPtr file)> unwrap;
  /// The columns to show, from those that the content names.
  std::function<std::vector<std::string>(std::vector<std::string> names)> columns;
  /// Whether a column is text, whatever its values look like.
  std::function<bool(const std::string& name)> holds_text;
};

struct InputRequest {
  Host& host;
  const std::vector<std::string>& inputs;
  std::istream* stream;  ///< if given, it takes the place of the inputs
  const ReadOptions& options;
  /// Those that the inputs name. Collective the first time.
  std::function<const std::vector<InputFile>&()> files;
  std::optional<Envelope> envelope = {};
};

struct OpenedInput {
  std::shared_ptr<Source> source;
  /// What is left for a step above it to make of names and types; nothing if it has seen to all.
  std::optional<ReadOptions> declared = {};
  /// A hidden column that each row must pass, like a filter.
  std::optional<std::size_t> condition = {};
  /// For `infer_schema`, if it knows more than its types. Collective.
  std::function<std::vector<ColumnSpec>(const ReadOptions&)> specs = {};
};

struct OutputRequest {
  Host& host;
  const std::string& path;
  const WriteOptions& options;
  std::function<bool(const std::string& path)> is_input;
};

struct OpenedOutput {
  std::shared_ptr<Sink> sink;
  /// Computes what the sink takes from the visible columns. Default: those as they are.
  std::function<Selected(const Schema&)> fit = {};
  /// If set, rows come sorted by these columns, and the job fails if two have the same.
  std::vector<std::string> unique_key = {};
};

struct Format {
  std::string_view name;
  /// They choose it for an output, and for an input unless it has `claims`.
  std::vector<std::string_view> extensions = {};
  /// Whether a part of a file may be named, as in "FILE.h5:/PATH".
  bool has_parts = false;
  /// Whether `ReadOptions::input_format` may name it.
  bool is_nameable = false;

  /// Throws a usage Error if its own options make no sense. It sees those of every input.
  std::function<void(const ReadOptions&)> check_input = {};
  /// These two are collective. The first format that claims an input opens it.
  std::function<bool(const InputRequest&)> claims = {};
  std::function<OpenedInput(const InputRequest&)> open = {};

  /// For a format whose outputs are not files, and take `WriteOptions::mode` and `key`.
  std::function<bool(const std::string& path)> claims_output = {};
  /// Whether it is laid out by `WriteOptions::schema`.
  bool needs_schema = false;
  std::function<void(const std::string& path, const WriteOptions&)> check_output = {};
  /// Collective.
  std::function<OpenedOutput(const OutputRequest&)> create = {};
};

using Formats = std::vector<Format>;

/// All that this build has.
const Formats& all_formats();

/// A null pointer if none is so called, in any case.
const Format* find_format(std::string_view name);

bool has_extension_of(const Format& format, std::string_view path);

/// The file that an input names, and the part of it, which is "/" if it names none.
std::pair<std::string, std::string> file_and_part(const std::string& input);

/// For an input whose rows have no places. Throws if `options` ask to pass over bad ones.
void expect_no_leniency(const ReadOptions& options);

}  // namespace quern::detail
