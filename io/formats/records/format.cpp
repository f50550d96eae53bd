
#include "columns/names.h"
#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/records/binary.h"
#include "formats/records/described_text.h"

namespace quern::detail {
namespace {

bool is_binary(const ReadOptions& options) {
  return equal_ignoring_case(options.input_format, "records");
}

// The reader has found the fields by their places, and has applied their formats.
ReadOptions as_read_from_records(ReadOptions options) {
  options.schema.clear();
  options.types.erase("*");
  return options;
}

void check_records(const ReadOptions& options) {
  const bool is_described = !options.format_file.empty();
  if (is_binary(options) && (is_described || options.schema.empty())) {
    throw Error::usage(setting("input_format", "records") + " needs " + setting("schema", "FILE") +
                       ", and no " + setting("format_file"));
  }
  if (options.skip_bytes != 0 && !is_binary(options)) {
    throw Error::usage(setting("skip_bytes") + " needs " + setting("input_format", "records"));
  }
  if (options.greedy && !is_described) {
    throw Error::usage(setting("greedy") + " needs " + setting("format_file", "FILE"));
  }
  const bool has_rows_told =
      options.header || options.skip || options.skip_footer || !options.names.empty();
  if ((is_binary(options) || is_described) &&
      (has_rows_told || options.delimiter || options.decimal ||
       options.dialect != ReadOptions().dialect)) {
    throw Error::usage(setting("dialect") + ", " + setting("delimiter") + ", " +
                       setting("decimal") + ", " + setting("header") + ", " + setting("names") +
                       " and " + setting("skip") + " do not go with records or a format file");
  }
  if (is_binary(options)) {
    binary_format(options);
  }
}

OpenedInput open_records(const InputRequest& request) {
  const ReadOptions& options = request.options;
  const bool are_lines = !is_binary(options);
  std::unique_ptr<RecordFormat> format =
      are_lines ? described_format(request.host, options) : binary_format(options);
  // Like a schema's checks, the assertions are a filter, so a row that another one drops is not
  // bad.
  const auto condition =
      are_lines ? std::optional(format->schema().size() - with_file_functions({}).size() - 1)
                : std::nullopt;
  return {record_source(request.host, std::move(format), request.files, options, request.stream),
          are_lines ? options : as_read_from_records(options), condition};
}

OpenedOutput create_records(const OutputRequest& request) {
  OpenedOutput output = encoded_output(request, binary_encoder(request.options));
  output.fit = [options = request.options](const Schema& schema) {
    return binary_fields(schema, options);
  };
  return output;
}

}  // namespace

void add_records_formats(Formats& formats) {
  formats.push_back(
      {.name = "records",
       .extensions = {".bin"},
       .is_nameable = true,
       .check_input = check_records,
       .claims_options = [](const ReadOptions& options) { return !options.format_file.empty(); },
       .open = open_records,
       .needs_schema = true,
       .check_output = [](const std::string&,
                          const WriteOptions& options) { binary_encoder(options); },
       .create = create_records});
}

}  // namespace quern::detail
