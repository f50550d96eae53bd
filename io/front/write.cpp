#include "quern/write.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "api/column_rules.h"
#include "api/recipe.h"
#include "api/run.h"
#include "cluster/launch.h"
#include "columns/names.h"
#include "common/encoded_output.h"
#include "common/foreign.h"
#include "common/partitioned_output.h"
#include "front/typed_input.h"
#include "kernels/time/time_pattern.h"

namespace quern {
namespace detail {
namespace {

// The one before any compression's. The dot that hides a file starts none.
std::string_view extension_of(std::string_view path) {
  path = without_compression(path.substr(0, path.find_last_not_of('/') + 1));
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 || name == ".." ? "" : name.substr(dot);
}

bool writes_files(const Format& format) { return format.create && !format.claims_output; }

std::string format_names() {
  std::set<std::string_view> names;
  for (const Format& format : all_formats()) {
    if (writes_files(format)) {
      names.insert(format.name);
    }
  }
  return fmt::to_string(fmt::join(names, ", "));
}

const Format& format_named(std::string_view name) {
  if (const Format* format = find_format(name); format != nullptr && writes_files(*format)) {
    return *format;
  }
  throw Error::usage(in_quotes(name) + " is not an output format",
                     setting("output_format") + " takes one of " + format_names());
}

const Format* claimant_of(const std::string& path) {
  const auto found = std::ranges::find_if(all_formats(), [&](const Format& format) {
    return format.claims_output && format.claims_output(path);
  });
  return found != all_formats().end() ? &*found : nullptr;
}

const Format& choose_format(const std::string& path, const WriteOptions& options,
                            bool has_terminal) {
  if (const Format* claimant = claimant_of(path)) {
    return *claimant;
  }
  if (path.empty()) {
    throw Error::usage("the output's path is empty", "for standard output, give -");
  }
  const std::string_view extension = extension_of(path);
  if (const std::string_view kind = foreign_kind(extension); !kind.empty()) {
    throw Error::usage(
        fmt::format("such a name stands for {}, which quern does not write", kind),
        "name it like result.parquet, result.csv or result.csv.gz; for a spreadsheet, add " +
            setting("output_format", "excel") + " to a .csv")
        .at(printable(path));
  }
  if (!options.format.empty()) {
    const Format& named = format_named(options.format);
    for (const std::string_view binary : {"parquet", "hdf5"}) {
      if (named.name != binary && has_extension(extension, find_format(binary)->extensions)) {
        throw Error::usage(fmt::format("such a name stands for {}, but {} is {}", binary,
                                       setting("output_format"), named.name))
            .at(printable(path));
      }
    }
    return named;
  }
  if (extension.empty()) {
    return format_named(path == "-" && has_terminal ? "pretty" : "csv");
  }
  for (const Format& format : all_formats()) {
    if (writes_files(format) && has_extension(extension, format.extensions)) {
      return format;
    }
  }
  throw Error::usage("no output format has the extension " + in_quotes(extension),
                     "add " + setting("output_format") + " with one of " + format_names())
      .at(path);
}

// The schema that reads the records also writes them, so a column may go by either of its names.
Dataset as_laid_out(const Dataset& rows, const WriteOptions& options) {
  ReadOptions declared{.schema = options.schema};
  for (ColumnSpec& spec : declared.schema) {
    if (!spec.format.empty()) {
      spec.type = spec.type.value_or(TimePattern(spec.format).type());
    }
    spec.source = find_field(rows.schema(), spec.name) ? "" : spec.source;
    spec.position.reset();
  }
  return apply_rules(as_declared(rows, declared), declared.schema, Batch());
}

// `rows` sorted by `key`. The job fails if two have the same.
Dataset with_distinct_keys(const Dataset& rows, const std::vector<std::string>& key) {
  std::vector<std::string> names(key.size());
  std::ranges::transform(key, names.begin(), quote_name);
  const std::string list = fmt::to_string(fmt::join(names, ", "));
  return rows.over(list, "input_order()")
      .select("*, row_number() as \"#row\"")
      .where(fmt::format("assert(\"#row\" = 1, 'more than one row has the key {}', {})",
                         fmt::join(std::vector<std::string_view>(key.size(), "{}"), ", "), list))
      .select("* exclude (\"#row\")");
}

bool is_folder(const WriteOptions& options) {
  return !options.partition_by.empty() || !options.file_per.empty();
}

void check_partitions(const std::string& path, const WriteOptions& options, const Format& format) {
  if (path == "-" || !format.start_file) {
    throw Error::usage(setting(options.file_per.empty() ? "partition_by" : "file_per") +
                       " needs a folder as " + setting("output") +
                       ", and parquet, csv, tsv, jsonl or lines as " + setting("output_format"));
  }
  // Nothing would tell the files of an earlier output from any others.
  if (!options.file_per.empty() &&
      (!options.partition_by.empty() || options.mode != ImportMode::Safe)) {
    throw Error::usage(setting("file_per") + " makes a new folder, and takes no " +
                       setting("partition_by") + " or " + setting("mode"));
  }
  if ((options.mode != ImportMode::Safe && options.mode != ImportMode::Replace) ||
      !options.key.empty()) {
    throw Error::usage("a folder of partitions takes no " + setting("key") + ", and no " +
                           setting("mode") + " but safe and replace",
                       "to add rows day by day, use " + operation("import_into"));
  }
}

}  // namespace
}  // namespace detail

bool is_database_url(const std::string& path) { return detail::claimant_of(path) != nullptr; }

void check_output(const std::string& path, const WriteOptions& options) {
  const detail::Format& format = detail::choose_format(path, options, false);
  if (detail::is_folder(options)) {
    detail::check_partitions(path, options, format);
  } else if (format.claims_output) {
    format.check_output(path, options);
    return;
  } else if (options.mode != ImportMode::Safe || !options.key.empty()) {
    throw Error::usage(
        setting("mode") + " and " + setting("key") + " need a database as the output",
        "for a table, use " + operation("import_into"));
  }
  if (format.needs_schema == options.schema.empty()) {
    throw Error::usage("binary records, as in " + setting("output", "FILE.bin") + ", and " +
                       setting("output_schema", "FILE") + " need each other");
  }
  std::ranges::for_each(options.schema, detail::check_spec);
  if (format.check_output) {
    format.check_output(path, options);
  }
}

Summary write(const Dataset& dataset, const std::string& path, const WriteOptions& options) {
  const detail::Recipe& recipe = *dataset.recipe();
  detail::Engine& engine = recipe.engine();
  const auto is_input = [&](const std::string& file) {
    return std::ranges::any_of(recipe.sources(),
                               [&](const auto& source) { return source->reads(file); });
  };
  Summary summary;
  engine.together([&] {
    // A launcher gives its ranks a terminal even when its own output is redirected.
    const bool has_terminal = !detail::is_launched(engine.cluster()) && isatty(STDOUT_FILENO) == 1;
    check_output(path, options);
    const detail::Format& format = detail::choose_format(path, options, has_terminal);
    const detail::OutputRequest request{engine, path, options, is_input};
    const detail::OpenedOutput output =
        detail::is_folder(options) ? partitioned_output(request, format) : format.create(request);
    Dataset rows = options.schema.empty() ? dataset : detail::as_laid_out(dataset, options);
    if (output.fit) {
      rows = detail::with_columns(
          detail::visible(rows),
          [&output](detail::Engine&, const Schema& schema) { return output.fit(schema); });
    }
    rows = output.unique_key.empty() ? rows : detail::with_distinct_keys(rows, output.unique_key);
    const auto* bytes = std::get_if<std::shared_ptr<Sink>>(&output.sink);
    summary = bytes != nullptr ? write(rows, **bytes)
                               : run_job(format.keeps_offsets ? detail::visible_and_offsets(rows)
                                                              : detail::visible(rows),
                                         *std::get<1>(output.sink));
  });
  return summary;
}

}  // namespace quern
