#include "front/typed_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/recipe.h"
#include "columns/calendar.h"
#include "columns/offsets.h"
#include "columns/storage.h"
#include "common/column_names.h"
#include "exec/engine.h"
#include "expr/conversion.h"
#include "kernels/parse_value.h"
#include "kernels/time/date_spelling.h"

namespace quern::detail {
namespace {

struct Declared {
  std::string name;
  std::size_t source;
  /// An expression on a column called x.
  std::string reading = "x";
  std::optional<StoredType> type = {};
};

Dataset values_of(const Dataset& rows, const Field& field) {
  return rows.select(quote_name(field.name) + " as x").where("x is not null");
}

// The way to read whole numbers that fits all of them, if any does.
std::string reading_of_numbers(const Dataset& values, const std::string& name, bool are_times) {
  constexpr std::int64_t first_second = 631'152'000;   // of 1990
  constexpr std::int64_t last_second = 4'133'980'800;  // of 2100
  const Batch range = collect(values.aggregate("min(x), max(x)"));
  const auto all_between = [&](std::int64_t least, std::int64_t end) {
    return range[0].ints()[0] >= least && range[1].ints()[0] < end;
  };
  const bool are_epochs = all_between(first_second, last_second * nanos_per_second);
  if (are_times && !are_epochs) {
    const bool is_clear = all_between(0, 1) || range[1].ints()[0] >= 10'000;
    return all_between(0, 240'000) && is_clear ? "parse_time(x, 'HHmmss')"
           : range[1].ints()[0] >= 10'000'000  ? "parse_time(x, 'HHmmssSSS')"
                                               : "x";
  }
  if (is_named_like_date(name) && range[0].ints()[0] > 60 &&
      SerialDay{range[1].ints()[0], 0, false}.is_recent()) {
    return "date '1899-12-30' + x";
  }
  if (all_between(1000'01'01, 9999'12'32)) {
    return "parse_time(x, 'yyyyMMdd')";
  }
  std::string by_unit;
  for (std::int64_t unit = 1; const std::string_view letters : {"s", "ms", "us", "ns"}) {
    const std::string epoch = fmt::format("from_epoch(x, '{}')", letters);
    if (all_between(first_second * unit, last_second * unit)) {
      return epoch;
    }
    by_unit += fmt::format(" when x >= {} and x < {} then {}", first_second * unit,
                           last_second * unit, epoch);
    unit *= 1000;
  }
  const std::string mixed = "case" + by_unit + " end";
  return are_epochs && collect(values.where("(" + mixed + ") is null").limit(1)).rows() == 0 ? mixed
                                                                                             : "x";
}

// Texts are read in the spellings of `cast`, or by the pattern that is given.
std::string reading_of_texts(const Dataset& values, const ReadOptions& options) {
  constexpr std::uint64_t sample_rows = 10'000;
  const Batch sample = collect(values.limit(sample_rows));
  Type type = Type::Null;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    type = widest(type, type_of_value(sample[0].text(row)));
  }
  if (is_temporal(type)) {
    return fmt::format("cast(x as {})", type_name(type));
  }
  return options.date_formats.empty()
             ? "x"
             : fmt::format("parse_time(x, {})", quote_text(options.date_formats[0]));
}

// Dates and times that are stored as something else, and timestamps that stand for days.
void find_meaning(const Dataset& rows, const Field& field, const ReadOptions& options,
                  Declared& column) {
  const bool is_time = std::ranges::count(options.time_columns, column.name) != 0;
  const bool is_meant = is_time || std::ranges::count(options.date_columns, column.name) != 0;
  const Schema& all = rows.recipe()->plan().schema();
  const bool has_clock = offsets_of(all, column.source).has_value();
  if (!is_meant && ((field.type != Type::Timestamp && !has_clock) || !options.midnight_is_date)) {
    return;
  }
  const Dataset values = values_of(rows, field);
  if (field.type == Type::Int64) {
    column.reading = reading_of_numbers(values, column.name, is_time);
  } else if (field.type == Type::Text) {
    column.reading = reading_of_texts(values, options);
  }
  const std::string clock = has_clock ? "to_zone(x, utc_offset(x))" : column.reading;
  const Dataset read = values.select(clock + " as x");
  const Type type = read.schema()[0].type;
  if (options.midnight_is_date && is_temporal(type) && type != Type::Date &&
      collect(read.where("cast(x as time) <> time '00:00'").limit(1)).rows() == 0) {
    column.reading = type == Type::Time ? "null" : "date(" + clock + ")";
  }
}

std::vector<Declared> declare(const Schema& schema, const ReadOptions& options) {
  std::vector<Declared> columns;
  for (std::size_t i = 0; options.schema.empty() && i < schema.size(); ++i) {
    columns.push_back({schema[i].name, i});
  }
  for (const ColumnSpec& spec : options.schema) {
    if (spec.position && *spec.position >= schema.size()) {
      throw Error(fmt::format(
          "the schema's column {} is not in the input, which has no column at position {}",
          in_quotes(spec.name), *spec.position));
    }
    if (spec.formula.empty()) {
      const std::size_t source =
          spec.position ? *spec.position
                        : field_index(schema, spec.source.empty() ? spec.name : spec.source);
      const bool is_spelt = !spec.format.empty() && !is_temporal(schema[source].type);
      columns.push_back({spec.name, source,
                         is_spelt ? fmt::format("parse_time(x, {})", quote_text(spec.format)) : "x",
                         spec.type});
    }
  }
  return columns;
}

void apply_types(std::vector<Declared>& columns, const ReadOptions& options) {
  Schema names;
  for (Declared& column : columns) {
    names.push_back({column.name});
    column.type = !column.type && options.types.contains("*") ? options.types.at("*") : column.type;
  }
  for (const auto& [name, type] : options.types) {
    if (name != "*" && std::ranges::count(options.constants, name, &Constant::name) == 0) {
      columns[field_index(names, name)].type = type;
    }
  }
}

ExprPtr bind(Engine& engine, const Schema& schema, const Declared& column) {
  const Field& field = schema[column.source];
  Schema own = {{"x", field.type, false, field.bits}};
  std::vector<ExprPtr> columns = {column_expr(schema, column.source)};
  if (const std::optional<std::size_t> offsets = offsets_of(schema, column.source)) {
    own.push_back(offsets_field("x"));
    columns.push_back(column_expr(schema, *offsets));
  }
  const ExprPtr value =
      substitute(engine.row_binder(own).bind(parse_expression(column.reading)), columns);
  ExprPtr typed = column.type ? converted(value, *column.type, column.name) : value;
  if (!typed) {
    throw Error(fmt::format("the column {} is of type {}, which cannot become {}",
                            in_quotes(column.name), type_name(value->type),
                            type_name(*column.type)));
  }
  return typed;
}

// Of the words for null, those that are numbers stand for null among numbers.
Dataset without_null_words(const Dataset& rows, const ReadOptions& options) {
  std::string reading = "x";
  for (const std::string& word : options.nulls) {
    if (const std::optional<double> number = parse_float(word); number && std::isfinite(*number)) {
      const std::optional<std::int64_t> whole = parse_integer(word);
      reading = fmt::format(
          "nullif({}, {})", reading,
          whole ? fmt::to_string(*whole) : fmt::format("cast('{}' as float64)", *number));
    }
  }
  if (reading == "x") {
    return rows;
  }
  return with_columns(rows, [reading](Engine& engine, const Schema& schema) {
    Selected selected{{}, schema};
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const bool is_meant = is_number(schema[i].type) && !schema[i].hidden;
      selected.values.push_back(
          is_meant ? bind(engine, schema, {schema[i].name, i, reading, schema[i].type})
                   : column_expr(schema, i));
    }
    return selected;
  });
}

void find_reading(const Dataset& rows, const Field& field, const ReadOptions& options,
                  Declared& column) {
  if (!column.type) {
    find_meaning(rows, field, options, column);
  } else if (is_temporal(column.type->type) && field.type == Type::Int64) {
    column.reading =
        reading_of_numbers(values_of(rows, field), column.name, column.type == Type::Time);
  } else if (is_temporal(column.type->type) && field.type == Type::Text &&
             !options.date_formats.empty()) {
    column.reading = reading_of_texts(values_of(rows, field), options);
  }
}

}  // namespace

Dataset as_declared(const Dataset& stored, const ReadOptions& options) {
  const Dataset rows = without_null_words(stored, options);
  const Schema visible = rows.schema();
  std::vector<Declared> columns = declare(visible, options);
  apply_types(columns, options);
  for (Declared& column : columns) {
    if (column.reading == "x") {
      find_reading(rows, visible[column.source], options, column);
    }
  }
  return with_columns(rows, [columns, first_hidden = visible.size()](Engine& engine,
                                                                     const Schema& schema) {
    Selected selected;
    for (const Declared& column : columns) {
      selected.values.push_back(bind(engine, schema, column));
      selected.schema.push_back(selected.values.back()->field(column.name));
      selected.schema.back().bits = column.type ? column.type->bits : selected.schema.back().bits;
    }
    const auto carry = [&](std::size_t column, const Field& field) {
      selected.values.push_back(column_expr(schema, column));
      selected.schema.push_back(field);
    };
    for (std::size_t i = first_hidden; i < schema.size(); ++i) {
      if (!is_offsets(schema[i])) {
        carry(i, schema[i]);
      }
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto offsets = offsets_of(schema, columns[i].source);
          offsets && selected.schema[i].type == Type::Instant) {
        carry(*offsets, offsets_field(columns[i].name));
      }
    }
    return selected;
  });
}

}  // namespace quern::detail
