#include "quern/error.h"
#include "quern/options.h"
#include "quern/schema_file.h"

namespace quern {
namespace {

Setter store_character(std::optional<char>& target) {
  return [&target](const std::string& text) {
    if (text == "tab" || text == "\\t" || text == "none") {
      target = text == "none" ? '\0' : '\t';
    } else if (text.size() == 1 && (text[0] & 0x80) == 0) {
      target = text[0];
    } else {
      throw Error::usage(in_quotes(text) + " is not one ASCII character",
                         "a tab may be given as \"tab\"");
    }
  };
}

Setter store_count(std::optional<std::uint64_t>& target) {
  return [&target](const std::string& text) { target = parse_count(text, 0); };
}

Setter set_header(ReadOptions& options, bool has_header) {
  return [&options, has_header](const std::string& /*text*/) {
    if (options.header == !has_header) {
      throw Error::usage(switch_setting("header", true) + " and " +
                         switch_setting("header", false) + " exclude each other");
    }
    options.header = has_header;
  };
}

void add_type(ReadOptions& options, const std::string& text) {
  const Assignment sides = parse_assignment(text, text.rfind('='), "NAME=TYPE");
  const auto type = stored_type_named(sides.value);
  if (!type) {
    throw Error::usage("there is no type " + in_quotes(sides.value),
                       "the types are " + std::string(stored_type_names));
  }
  if (!options.types.emplace(sides.name, *type).second) {
    throw Error::usage("the type of " + in_quotes(sides.name) + " is given more than once");
  }
}

std::vector<ReadOption> layout_options(ReadOptions& options) {
  return {
      {"dialect", "NAME",
       "default, trim, rfc4180, excel, tdf or mysql, which guess nothing about the layout; or "
       "bpipe, for a Bloomberg reply. "
       "Default: auto",
       store(options.dialect)},
      {"delimiter", "CHAR", "What separates fields, such as ';' or tab. Default: found out",
       store_character(options.delimiter)},
      {"quote_char", "CHAR", "What quotes a field, or none. Default: \"",
       store_character(options.quote)},
      {"escape_char", "CHAR", "What makes the next character plain text, such as \\",
       store_character(options.escape)},
      {"comment", "CHAR", "Skip the lines that start with this", store_character(options.comment)},
      {"header", "", "The first row is the header, whatever it looks like",
       set_header(options, true)},
      {"no_header", "", "The first row is data", set_header(options, false)},
      {"names", "A,B,...", "The columns' names, for files that have no header",
       append_list(options.names)},
      {"skip", "N", "Skip so many lines above the header", store_count(options.skip)},
      {"skip_footer", "N", "Skip so many lines at the end of each file",
       store_count(options.skip_footer)},
      {"union", "", "Fill a column that a file lacks with nulls", turn_on(options.union_columns)},
      {"encoding", "NAME", "Such as CP1252, GBK or UTF-16. Default: UTF-8",
       store(options.encoding)},
      {"max_row_size", "SIZE", "The longest row to accept. Default: 16M",
       [&](const std::string& text) { options.max_row_size = parse_size(text); }},
  };
}

std::vector<ReadOption> format_options(ReadOptions& options) {
  return {
      {"input_format", "FORMAT",
       "csv, jsonl, parquet; lines or files, for a row of each; or records, whose fields " +
           setting("schema") + " gives. Default: by each file's name",
       store(options.input_format)},
      {"byte_order", "ORDER", "Of binary records, little or big. Default: little",
       [&](const std::string& text) {
         options.byte_order =
             text == "little" || text == "big"
                 ? text
                 : throw Error::usage("the byte order is little or big, not " + in_quotes(text));
       }},
      {"skip_bytes", "N", "Skip so many bytes before each file's binary records",
       [&](const std::string& text) { options.skip_bytes = parse_count(text, 0); }},
      {"format_file", "FILE", "An AsciiIngest format file, for free-form or fixed-width text",
       store(options.format_file)},
      {"greedy", "", "With a format file, repeats of a separator count as one",
       turn_on(options.greedy)},
      {"sql", "QUERY", "With a database as the input, what to read in place of a table",
       store(options.sql)},
  };
}

void add_constant(ReadOptions& options, const std::string& text) {
  const Assignment sides = parse_assignment(text, text.find('='), "NAME=EXPR");
  options.constants.push_back({sides.name, sides.value});
}

std::vector<ReadOption> column_options(ReadOptions& options) {
  return {
      {"schema", "FILE",
       "The columns to read, with types, defaults, checks and formulas. " +
           operation("infer_schema") + " prints one",
       [&](const std::string& text) { options.schema = read_schema_file(text); }},
      {.name = "type",
       .value_name = "NAME=TYPE",
       .help = "Read a column as one of " + std::string(stored_type_names) +
               ". The name * stands for all other columns",
       .set = [&](const std::string& text) { add_type(options, text); },
       .repeats = true},
      {.name = "constant",
       .value_name = "NAME=EXPR",
       .help = "Add a column of one value, which also replaces {NAME} or {NAME:yyyyMMdd} in an "
               "input's path",
       .set = [&](const std::string& text) { add_constant(options, text); },
       .repeats = true},
  };
}

std::vector<ReadOption> value_options(ReadOptions& options) {
  return {
      {.name = "null",
       .value_name = "TEXT",
       .help = "One more word for null among numbers, dates and booleans",
       .set = append(options.nulls),
       .repeats = true},
      {"decimal", "CHAR", "The decimal mark, . or , which the sample shows if it can",
       store_character(options.decimal)},
      {.name = "date_format",
       .value_name = "PATTERN",
       .help = "How dates or times are spelt, such as dd/MM/yyyy or HHmm",
       .set = append(options.date_formats),
       .repeats = true},
      {"first_year", "YEAR", "A year of two digits is one of the hundred from this. Default: 1940",
       [&](const std::string& text) {
         options.first_year =
             static_cast<std::uint32_t>(std::min<std::uint64_t>(parse_count(text, 1), 10'000));
       }},
  };
}

std::vector<ReadOption> bad_row_options(ReadOptions& options) {
  return {
      {"rejects", "FILE", "Write bad rows to this CSV file, and go on", store(options.rejects)},
      {"max_rejects", "N", "Fail after all if there are more bad rows than this",
       store_count(options.max_rejects)},
      {"relaxed", "", "Make a value that cannot be read its column's default, or null",
       turn_on(options.relaxed)},
  };
}

}  // namespace

std::vector<ReadOption> options_of(ReadOptions& options) {
  std::vector<ReadOption> all;
  for (const auto& part :
       {layout_options(options), format_options(options), column_options(options),
        value_options(options), bad_row_options(options)}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace quern
