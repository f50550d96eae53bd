#include "quern/read.h"

#include <algorithm>
#include <set>

#include "columns/names.h"
#include "csv/dialects.h"
#include "csv/input.h"
#include "files/agreement.h"
#include "files/decode.h"
#include "files/input_settings.h"
#include "files/path_template.h"
#include "hdf5/plain_file.h"
#include "records/binary.h"
#include "records/bloomberg.h"
#include "records/described_text.h"
#include "runtime/column_rules.h"
#include "runtime/engine.h"
#include "sql/address.h"
#include "sql/source.h"
#include "table/source.h"
#include "table/versions.h"
#include "typed_input.h"

namespace quern {
namespace {

using namespace detail;

constexpr std::array<std::string_view, 3> hdf5_suffixes = {".h5", ".hdf5", ".hdf"};

bool is_hdf5(const InputFile& file) {
  return std::ranges::any_of(hdf5_suffixes, [&](std::string_view suffix) {
    return ends_with_ignoring_case(file.path, suffix);
  });
}

// Splits "FILE.h5:/PATH".
Hdf5Input file_and_object(const std::string& input) {
  for (std::size_t at = input.find(':'); at != std::string::npos; at = input.find(':', at + 1)) {
    if (is_hdf5({input.substr(0, at)})) {
      return {{input.substr(0, at)}, input.substr(at + 1)};
    }
  }
  return {{input}};
}

// Collective.
std::optional<Dataset> open_table(Engine& engine, const std::vector<std::string>& inputs) {
  const auto is_table = [](const std::string& input) {
    return !input.empty() && TableFolder(input).has_manifests();
  };
  if (engine.cluster().max(
          engine.cluster().rank() == 0 && std::ranges::any_of(inputs, is_table) ? 1 : 0) == 0) {
    return std::nullopt;
  }
  if (inputs.size() > 1) {
    throw Error("a table must be the only input",
                "import the others into it, or join them with " + setting("join"));
  }
  const TableFolder folder(inputs[0]);
  Manifest manifest = share_newest(engine.cluster(), folder);
  expect_table(manifest, folder);
  return table_rows(engine, folder, std::move(manifest), false);
}

// Collective.
std::shared_ptr<Source> open_hdf5(Cluster& cluster, const std::vector<std::string>& inputs) {
  std::vector<Hdf5Input> all;
  for (const std::string& input : inputs) {
    const Hdf5Input given = file_and_object(input);
    for (const InputFile& file : share_listing(cluster, {given.file.path})) {
      if (!is_hdf5(file)) {
        throw Error(
            printable(file.path) + " is text, but other inputs are HDF5 files or lie in a table",
            "name one kind with a glob, such as \"prices/*.csv\"");
      }
      all.push_back({file, given.object});
    }
  }
  return hdf5_source(cluster, std::move(all));
}

// A null pointer unless the input is a database. Collective.
std::shared_ptr<Source> open_database(Engine& engine, const std::vector<std::string>& inputs,
                                      const ReadOptions& options) {
  if (std::ranges::none_of(inputs, names_database)) {
    return options.sql.empty()
               ? nullptr
               : throw Error::usage(setting("sql") +
                                    " needs a database as the input, such as sqlite:FILE");
  }
  if (inputs.size() > 1) {
    throw Error::usage(
        "a database must be the only input",
        "join the others with " + setting("join") + ", or unite tables with " + setting("sql"));
  }
  return database_source(engine, inputs[0], options);
}

void expect_no_leniency(const ReadOptions& options) {
  if (!options.rejects.empty() || options.relaxed) {
    throw Error(setting(options.relaxed ? "relaxed" : "rejects") +
                " does not apply to a table or HDF5");
  }
}

bool is_binary(const ReadOptions& options) {
  return equal_ignoring_case(options.input_format, "records");
}

// The reader has found the fields by their places, and has applied their formats.
ReadOptions as_read_from_records(ReadOptions options) {
  options.schema.clear();
  options.types.erase("*");
  return options;
}

// A formula's type is no matter for the reader.
ReadOptions with_formulas_typed(ReadOptions options) {
  for (ColumnSpec& spec : options.schema) {
    if (const auto type = options.types.find(spec.name);
        type != options.types.end() && !spec.formula.empty()) {
      spec.type = type->second;
      options.types.erase(type);
    }
  }
  return options;
}

class OpenedInput {
 public:
  /// `stream`, if given, takes the place of `inputs`. Collective.
  OpenedInput(Context& context, const std::vector<std::string>& inputs, std::istream* stream,
              const ReadOptions& options) {
    context.engine().together([&] {
      try {
        check_input(options);
        open(context, inputs, stream, with_formulas_typed(options));
      } catch (const Error&) {
        rethrow_for_input(options.input_name);
      }
    });
  }

  Dataset rows() const { return Dataset(plan_); }

  std::vector<ColumnSpec> specs(const ReadOptions& options) const {
    if (input_) {
      input_->sample_all_over();
      return specs_of(input_->columns(), options);
    }
    const Schema schema = rows().schema();
    std::vector<ColumnSpec> specs = options.schema;
    specs.resize(schema.size() - options.constants.size());
    for (std::size_t i = 0; i < specs.size(); ++i) {
      specs[i].name = schema[i].name;
      if (schema[i].type != Type::Null) {
        specs[i].type = StoredType(schema[i].type, schema[i].bits);
      }
    }
    return specs;
  }

 private:
  void open(Context& context, std::vector<std::string> inputs, std::istream* stream,
            const ReadOptions& options) {
    Engine& engine = context.engine();
    const Batch constants = evaluate_constants(engine, options.constants);
    for (std::string& input : inputs) {
      input = fill_in(input, constants);
    }
    const auto finish = [&](const Dataset& rows) {
      plan_ = apply_rules(rows, options.schema, constants).plan();
    };
    if (const auto source = open_database(engine, inputs, options)) {
      finish(as_declared(read(context, source), options));
      return;
    }
    if (const std::optional<Dataset> table = open_table(engine, inputs)) {
      expect_no_leniency(options);
      finish(as_declared(*table, options));
      return;
    }
    std::vector<std::string> paths(inputs.size());
    std::ranges::transform(inputs, paths.begin(), [](const std::string& input) {
      return file_and_object(input).file.path;
    });
    auto files = stream != nullptr ? std::vector(1, InputFile{"stream", 0, false})
                                   : share_listing(engine.cluster(), paths);
    for (std::size_t i = 0; options.on_file && i < files.size(); ++i) {
      options.on_file(files[i].path, file_stem(files[i].path));
    }
    if (is_binary(options)) {
      const auto source =
          record_source(engine, binary_format(options), std::move(files), options, stream);
      finish(as_declared(read(context, source), as_read_from_records(options)));
      return;
    }
    if (!options.format_file.empty()) {
      finish(as_declared(read_described_text(context, std::move(files), options, stream), options));
      return;
    }
    if (std::ranges::any_of(files, is_hdf5)) {
      expect_no_leniency(options);
      finish(as_declared(read(context, open_hdf5(engine.cluster(), inputs)), options));
      return;
    }
    input_ = std::make_shared<CsvInput>(engine, std::move(files),
                                        is_reply(options) ? for_replies(options) : options, stream);
    const auto source =
        input_->files().is_streamed() ? read_as_streams(input_) : read_by_position(engine, input_);
    finish(read(context, source));
  }

  std::shared_ptr<CsvInput> input_;  // if it is text
  std::shared_ptr<const Plan> plan_;
};

void check_values(const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw Error::usage(setting("decimal") + " is a point or a comma");
  }
  if (options.first_year < 1 || options.first_year > 9900) {
    throw Error::usage(setting("first_year") + " must be from 1 to 9900");
  }
  for (const std::string& format : options.date_formats) {
    try {
      TimePattern(format).expect_readable();
    } catch (const Error& error) {
      throw Error::usage(error.marked()).at(Setting{"date_format"});
    }
  }
}

void check_format(const ReadOptions& options) {
  if (!options.input_format.empty() && !is_binary(options) &&
      !equal_ignoring_case(options.input_format, "csv")) {
    throw Error::usage(setting("input_format") + " is csv or records, not " +
                       in_quotes(options.input_format));
  }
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
      (has_rows_told || options.delimiter || options.decimal || !is_guessed(options))) {
    throw Error::usage(setting("dialect") + ", " + setting("delimiter") + ", " +
                       setting("decimal") + ", " + setting("header") + ", " + setting("names") +
                       " and " + setting("skip") + " do not go with records or a format file");
  }
  if (is_reply(options) && has_rows_told) {
    throw Error::usage(setting("header") + ", " + setting("names") + " and " + setting("skip") +
                       " do not go with a Bloomberg reply");
  }
  if (is_binary(options)) {
    binary_format(options);
  }
}

void check_columns(const ReadOptions& options) {
  std::set<std::string> names;
  const auto add = [&names](const std::string& name) {
    if (!names.insert(name).second) {
      throw Error::usage("more than one column or constant is called " + in_quotes(name));
    }
  };
  for (const ColumnSpec& spec : options.schema) {
    check_spec(spec);
    add(spec.name);
  }
  for (const Constant& constant : options.constants) {
    add(constant.name);
  }
}

}  // namespace

void check_input(const ReadOptions& options) {
  constexpr std::uint64_t longest_row = 1 << 30;
  dialect_of(options);
  check_encoding(options.encoding);
  check_values(options);
  check_columns(options);
  check_format(options);
  if (options.max_row_size == 0 || options.max_row_size > longest_row) {
    throw Error::usage(setting("max_row_size") + " must be from 1 byte to 1 GiB");
  }
  if (options.max_rejects && options.rejects.empty()) {
    throw Error::usage(setting("max_rejects") + " needs " + setting("rejects", "FILE"));
  }
  if (options.rejects == "-") {
    throw Error::usage(setting("rejects") + " needs a file",
                       "for standard error, give /dev/stderr");
  }
}

Dataset read(Context& context, const std::vector<std::string>& inputs, const ReadOptions& options) {
  return OpenedInput(context, inputs, nullptr, options).rows();
}

Dataset read(Context& context, std::istream& stream, const ReadOptions& options) {
  return OpenedInput(context, {}, &stream, options).rows();
}

std::vector<ColumnSpec> infer_schema(Context& context, const std::vector<std::string>& inputs,
                                     const ReadOptions& options) {
  return OpenedInput(context, inputs, nullptr, options).specs(options);
}

}  // namespace quern
