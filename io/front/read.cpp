#include "quern/read.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "api/column_rules.h"
#include "api/recipe.h"
#include "columns/names.h"
#include "common/format.h"
#include "common/input_settings.h"
#include "files/agreement.h"
#include "files/decode.h"
#include "files/input_files.h"
#include "files/path_template.h"
#include "front/typed_input.h"
#include "kernels/time/time_pattern.h"

namespace quern {
namespace {

using namespace detail;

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

// Collective.
std::vector<InputFile> list_files(const InputRequest& request) {
  std::vector<std::string> paths(request.inputs.size());
  std::ranges::transform(request.inputs, paths.begin(),
                         [](const std::string& input) { return file_and_part(input).first; });
  auto files = request.stream != nullptr ? std::vector(1, InputFile{"stream", 0, false})
                                         : share_listing(request.host, paths);
  for (std::size_t i = 0; request.options.on_file && i < files.size(); ++i) {
    request.options.on_file(files[i].path, file_stem(files[i].path));
  }
  return files;
}

bool claims(const Format& format, const InputRequest& request) {
  if (!format.open || format.claims) {
    return format.open && format.claims(request);
  }
  return equal_ignoring_case(request.options.input_format, format.name) ||
         std::ranges::any_of(request.files(), [&](const InputFile& file) {
           return has_extension_of(format, file.path);
         });
}

struct Input {
  OpenedInput opened;
  Dataset rows;
};

Input open_checked(Context& context, std::vector<std::string> inputs, std::istream* stream,
                   const ReadOptions& options) {
  const Batch constants = evaluate_constants(context.engine(), options.constants);
  for (std::string& input : inputs) {
    input = fill_in(input, constants);
  }
  std::optional<std::vector<InputFile>> files;
  InputRequest request{context.engine(), inputs, stream, options, {}};
  request.files = [&]() -> const std::vector<InputFile>& {
    return files ? *files : files.emplace(list_files(request));
  };
  OpenedInput opened = std::ranges::find_if(all_formats(), [&](const Format& format) {
                         return claims(format, request);
                       })->open(request);
  Dataset rows = read(context, opened.source);
  if (opened.condition) {
    rows = where_column(rows, *opened.condition);
  }
  rows = apply_rules(opened.declared ? as_declared(rows, *opened.declared) : rows, options.schema,
                     constants);
  return {std::move(opened), rows};
}

// `stream`, if given, takes the place of `inputs`. Collective.
Input open_input(Context& context, const std::vector<std::string>& inputs, std::istream* stream,
                 const ReadOptions& options) {
  std::optional<Input> input;
  context.engine().together([&] {
    try {
      check_input(options);
      input = open_checked(context, inputs, stream, with_formulas_typed(options));
    } catch (const Error&) {
      rethrow_for_input(options.input_name, reading_settings);
    }
  });
  return *input;
}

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

void check_formats(const ReadOptions& options) {
  std::set<std::string_view> names;
  for (const Format& format : all_formats()) {
    if (format.is_nameable) {
      names.insert(format.name);
    }
  }
  if (!options.input_format.empty() && !names.contains(lower(options.input_format))) {
    throw Error::usage(fmt::format("{} is {}, not {}", setting("input_format"),
                                   fmt::join(names, " or "), in_quotes(options.input_format)));
  }
  for (const Format& format : all_formats()) {
    if (format.check_input) {
      format.check_input(options);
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
  check_encoding(options.encoding);
  check_values(options);
  check_columns(options);
  check_formats(options);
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
  return open_input(context, inputs, nullptr, options).rows;
}

Dataset read(Context& context, std::istream& stream, const ReadOptions& options) {
  return open_input(context, {}, &stream, options).rows;
}

std::vector<ColumnSpec> infer_schema(Context& context, const std::vector<std::string>& inputs,
                                     const ReadOptions& options) {
  const Input input = open_input(context, inputs, nullptr, options);
  if (input.opened.specs) {
    return input.opened.specs(options);
  }
  const Schema schema = input.rows.schema();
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

}  // namespace quern
