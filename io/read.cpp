#include "quern/read.h"

#include <set>

#include "csv/dialects.h"
#include "csv/input.h"
#include "files/decode.h"
#include "files/path_template.h"
#include "option_prefix.h"
#include "runtime/column_rules.h"
#include "runtime/engine.h"

namespace quern {
namespace {

using namespace detail;

// Rank 0 lists the input, and the other ranks take its word.
std::vector<InputFile> share_listing(Cluster& cluster, const std::vector<std::string>& inputs) {
  Bytes bytes;
  for (const InputFile& file :
       cluster.rank() == 0 ? list_inputs(inputs) : std::vector<InputFile>()) {
    put_text(bytes, file.path);
    put(bytes, file.size);
    put(bytes, std::array{file.is_regular, file.is_repeat, file.is_standard_input});
  }
  bytes = cluster.broadcast(std::move(bytes));
  std::vector<InputFile> files;
  for (WireReader in(bytes); !in.done();) {
    files.push_back({std::string(in.get_text()), in.get<std::uint64_t>(), in.get<bool>(),
                     in.get<bool>(), in.get<bool>()});
  }
  return files;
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
        rethrow_with_prefix(options.option_prefix);
      }
    });
  }

  Dataset rows() const { return Dataset(plan_); }
  const std::vector<ColumnFormat>& columns() const { return input_->columns(); }

 private:
  void open(Context& context, std::vector<std::string> inputs, std::istream* stream,
            const ReadOptions& options) {
    Engine& engine = context.engine();
    const Batch constants = evaluate_constants(engine, options.constants);
    for (std::string& input : inputs) {
      input = fill_in(input, constants);
    }
    auto files = stream != nullptr ? std::vector<InputFile>{{"stream", 0, false}}
                                   : share_listing(engine.cluster(), inputs);
    input_ = std::make_shared<CsvInput>(engine, std::move(files), options, stream);
    const auto source =
        input_->files().is_streamed() ? read_as_streams(input_) : read_by_position(engine, input_);
    plan_ = apply_rules(read(context, source), options.schema, constants).plan();
  }

  std::shared_ptr<CsvInput> input_;
  std::shared_ptr<const Plan> plan_;
};

void check_values(const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw Error::usage("--decimal is a point or a comma");
  }
  if (options.first_year < 1 || options.first_year > 9900) {
    throw Error::usage("--first-year must be from 1 to 9900");
  }
  for (const std::string& format : options.date_formats) {
    try {
      TimePattern(format).expect_readable();
    } catch (const Error& error) {
      throw Error::usage(error.what()).at("--date-format");
    }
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
  if (options.max_row_size == 0 || options.max_row_size > longest_row) {
    throw Error::usage("--max-row-size must be from 1 byte to 1 GiB");
  }
  if (options.max_rejects && options.rejects.empty()) {
    throw Error::usage("--max-rejects needs --rejects FILE");
  }
  if (options.rejects == "-") {
    throw Error::usage("--rejects needs a file", "for standard error, give /dev/stderr");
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
  return specs_of(OpenedInput(context, inputs, nullptr, options).columns(), options);
}

}  // namespace quern
