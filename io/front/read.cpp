#include "quern/read.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "api/column_rules.h"
#include "api/recipe.h"
#include "columns/names.h"
#include "common/column_names.h"
#include "common/format.h"
#include "common/input_settings.h"
#include "files/decode.h"
#include "files/path_template.h"
#include "formats/arrow/source.h"
#include "front/folder_columns.h"
#include "front/input_parts.h"
#include "front/typed_input.h"
#include "front/united_inputs.h"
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

struct InputRows {
  Dataset rows;
  /// As in an OpenedInput, if one Source reads it all.
  std::function<std::vector<ColumnSpec>()> specs;
};

std::pair<OpenedInput, Dataset> open_part(Context& context, const InputPart& part,
                                          const InputRequest& request) {
  const OpenedInput opened = part.format->open(request);
  Dataset rows = read(context, opened.source);
  if (opened.condition) {
    rows = where_column(rows, *opened.condition);
  }
  rows = with_folder_columns(context, rows, opened, request);
  return {opened, opened.declared ? as_declared(rows, *opened.declared) : rows};
}

InputRows open_checked(Context& context, std::vector<std::string> inputs, std::istream* stream,
                       const ReadOptions& options) {
  const Batch constants = evaluate_constants(context.engine(), options.constants);
  for (std::string& input : inputs) {
    input = fill_in(input, constants);
  }
  const std::vector<InputPart> parts = stream != nullptr
                                           ? std::vector{stream_part(options)}
                                           : parts_of(context.engine(), inputs, options);
  std::vector<NamedRows> all;
  std::vector<OpenedInput> opened;
  const auto open = [&](const InputPart& part, const ReadOptions& how) {
    return open_part(context, part, {context.engine(), inputs, part.name, part.files, stream, how});
  };
  for (const InputPart& part : parts) {
    auto [source, rows] = open(part, options);
    opened.push_back(std::move(source));
    all.push_back({part.name, rows});
  }
  // Alone, a file of text may take NA or 1.50 for other than the text that it is beside the rest.
  const std::vector<std::string> texts = text_columns(all);
  for (std::size_t i = 0; parts.size() > 1 && i < parts.size(); ++i) {
    ReadOptions how = options;
    for (const Field& field : opened[i].declared ? Schema() : all[i].rows.schema()) {
      if (field.type != Type::Text && match_names({field.name}, texts)[0]) {
        how.types.emplace(field.name, Type::Text);
      }
    }
    all[i].rows = how.types == options.types ? all[i].rows : open(parts[i], how).second;
  }
  const Dataset rows = all.size() == 1 ? all[0].rows : unite(all, options.union_columns);
  return {apply_rules(rows, options.schema, constants),
          all.size() == 1 ? opened[0].specs : nullptr};
}

// `stream`, if given, takes the place of `inputs`. Collective.
InputRows open_input(Context& context, const std::vector<std::string>& inputs, std::istream* stream,
                     const ReadOptions& options) {
  std::optional<InputRows> input;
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

void expect_no_layout(const ReadOptions& given) {
  const ReadOptions of_values{.schema = given.schema,
                              .types = given.types,
                              .nulls = given.nulls,
                              .date_formats = given.date_formats,
                              .midnight_is_date = given.midnight_is_date,
                              .date_columns = given.date_columns,
                              .time_columns = given.time_columns,
                              .local_midnight_is_date = given.local_midnight_is_date,
                              .exact_columns = given.exact_columns};
  if (digest_of(given) != digest_of(of_values) || !given.sql.empty()) {
    throw Error::usage(fmt::format("rows that are no file's take only {}, {}, {}, {} and {}",
                                   setting("type"), setting("schema"), setting("constant"),
                                   setting("null"), setting("date_format")));
  }
}

// For rows that come with their types, and have no lines.
Dataset open_typed(Engine& engine, const ReadOptions& given, const std::function<Dataset()>& open) {
  std::optional<Dataset> rows;
  engine.together([&] {
    try {
      check_input(given);
      expect_no_layout(given);
      const ReadOptions options = with_formulas_typed(given);
      rows = apply_rules(as_declared(open(), options), options.schema,
                         evaluate_constants(engine, options.constants));
    } catch (const Error&) {
      rethrow_for_input(given.input_name, reading_settings);
    }
  });
  return *rows;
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
    throw Error::usage(fmt::format("{} is one of {}, not {}", setting("input_format"),
                                   fmt::join(names, ", "), in_quotes(options.input_format)));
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

Dataset read(const Dataset& rows, const ReadOptions& options) {
  return open_typed(rows.recipe()->engine(), options, [&] { return rows; });
}

Dataset read(Context& context, ArrowArrayStream& stream, bool is_table,
             const ReadOptions& options) {
  return open_typed(context.engine(), options, [&] {
    return read(context, arrow::open_source(context.engine(), stream, is_table, options));
  });
}

std::vector<ColumnSpec> infer_schema(Context& context, const std::vector<std::string>& inputs,
                                     const ReadOptions& options) {
  const InputRows input = open_input(context, inputs, nullptr, options);
  // What the format knows beyond the types is of its own columns, and not of those of folders.
  const std::vector<ColumnSpec> known = input.specs ? input.specs() : std::vector<ColumnSpec>();
  const Schema schema = input.rows.schema();
  std::vector<ColumnSpec> specs = known.size() >= options.schema.size() ? known : options.schema;
  const std::size_t first = known.size() >= options.schema.size() ? known.size() : 0;
  specs.resize(schema.size() - options.constants.size());
  for (std::size_t i = first; i < specs.size(); ++i) {
    specs[i].name = schema[i].name;
    if (schema[i].type != Type::Null) {
      specs[i].type = StoredType(schema[i].type, schema[i].bits);
    }
  }
  return specs;
}

}  // namespace quern
