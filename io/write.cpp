// An output is an encoder, perhaps a compressor, and a destination. Any three go together.

#include "quern/write.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "cluster/launch.h"
#include "columns/names.h"
#include "csv/encoder.h"
#include "files/compress.h"
#include "files/destination.h"
#include "hdf5/plain_file.h"
#include "kernels/format_value.h"
#include "kernels/time_pattern.h"
#include "records/binary.h"
#include "runtime/column_rules.h"
#include "runtime/engine.h"
#include "runtime/operator.h"
#include "sql/address.h"
#include "sql/load.h"
#include "text/jsonl.h"
#include "text/pretty.h"
#include "typed_input.h"

namespace quern {
namespace detail {
namespace {

struct Format {
  std::string_view name;
  std::string_view extension;
  // None if a library writes the file.
  std::unique_ptr<Encoder> (*make_encoder)(const WriteOptions&);
};

template <std::unique_ptr<Encoder> (*make)()>
std::unique_ptr<Encoder> plain(const WriteOptions& /*options*/) {
  return make();
}

constexpr std::array<Format, 7> formats = {{{"csv", ".csv", plain<csv_encoder>},
                                            {"tsv", ".tsv", plain<tsv_encoder>},
                                            {"jsonl", ".jsonl", plain<jsonl_encoder>},
                                            {"pretty", "", plain<pretty_encoder>},
                                            {"excel", "", plain<excel_encoder>},
                                            {"hdf5", ".h5", nullptr},
                                            {"records", ".bin", binary_encoder}}};

struct Compression {
  std::string_view extension;
  Compressor compress;
};

constexpr std::array<Compression, 2> compressions = {
    {{".gz", compress_gzip}, {".zst", compress_zstd}}};

Compression compression_of(std::string_view path) {
  for (const Compression& compression : compressions) {
    if (ends_with_ignoring_case(path, compression.extension)) {
      return compression;
    }
  }
  return {"", [](std::string&) {}};
}

// The one before any compression's. The dot that hides a file starts none.
std::string_view extension_of(std::string_view path) {
  path.remove_suffix(compression_of(path).extension.size());
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 || name == ".." ? "" : name.substr(dot);
}

std::string format_names() {
  std::string names;
  for (const Format& format : formats) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  return names;
}

const Format& format_named(std::string_view name) {
  for (const Format& format : formats) {
    if (equal_ignoring_case(name, format.name)) {
      return format;
    }
  }
  throw Error::usage(in_quotes(name) + " is not an output format",
                     setting("output_format") + " takes one of " + format_names());
}

const Format& choose_format(const std::string& path, const WriteOptions& options,
                            bool has_terminal) {
  if (path.empty()) {
    throw Error::usage("the output's path is empty", "for standard output, give -");
  }
  if (!options.format.empty()) {
    return format_named(options.format);
  }
  const std::string_view extension = extension_of(path);
  if (extension.empty()) {
    return format_named(path == "-" && has_terminal ? "pretty" : "csv");
  }
  for (const Format& format : formats) {
    if (equal_ignoring_case(extension, format.extension)) {
      return format;
    }
  }
  throw Error::usage("no output format has the extension " + in_quotes(extension),
                     "add " + setting("output_format") + " with one of " + format_names())
      .at(path);
}

// The schema that reads the records also writes them, so a column may go by either of its names.
Dataset as_records(const Dataset& rows, const WriteOptions& options) {
  ReadOptions declared{.schema = options.schema};
  for (ColumnSpec& spec : declared.schema) {
    if (!spec.format.empty()) {
      spec.type = spec.type.value_or(TimePattern(spec.format).type());
    }
    spec.source = find_field(rows.schema(), spec.name) ? "" : spec.source;
    spec.position.reset();
  }
  return as_binary_fields(apply_rules(as_declared(rows, declared), declared.schema, Batch()),
                          options);
}

class EncodingSink final : public Sink {
 public:
  EncodingSink(Encoder& encoder, Compressor compress, Destination& destination, bool is_rank_0)
      : encoder_(encoder), compress_(compress), destination_(destination), is_rank_0_(is_rank_0) {}

  std::string prepare(const Schema& schema) override {
    destination_.start();
    end_ = 0;
    schema_ = schema;
    return encoder_.start(schema);
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    std::vector<ColumnPtr> columns = batch.columns();
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (schema_[i].type == Type::Float64 && schema_[i].bits == 32) {
        columns[i] = share(as_float32_prints(batch[i]));
      }
    }
    encoder_.encode(Batch(batch.rows(), std::move(columns)), chunk);
  }

  void seal(std::string& chunk) const override {
    if (!encoder_.writes_drafts()) {
      compress_(chunk);
    }
  }

  bool writes_anywhere() const override {
    return destination_.writes_anywhere() && !encoder_.writes_drafts();
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    if (!encoder_.writes_drafts()) {
      put(offset, bytes);
    } else if (std::string arranged = encoder_.arrange(bytes); !arranged.empty()) {
      append(std::move(arranged));
    }
  }

  void flush() override {
    if (is_rank_0_) {
      // Rank 0 writes the first byte, if there is one. An empty file is not valid gzip or zstd.
      if (std::string rest = encoder_.finish(); !rest.empty() || end_ == 0) {
        append(std::move(rest));
      }
    }
    destination_.flush();
  }

  void commit() override { destination_.commit(); }

 private:
  void put(std::uint64_t offset, std::string_view bytes) {
    destination_.write(offset, bytes);
    end_ = offset + bytes.size();
  }

  void append(std::string bytes) {
    compress_(bytes);
    put(end_, bytes);
  }

  Encoder& encoder_;
  Compressor compress_;
  Destination& destination_;
  bool is_rank_0_;
  Schema schema_;
  std::uint64_t end_ = 0;  // of this rank's last write
};

}  // namespace
}  // namespace detail

bool is_database_url(const std::string& path) { return detail::names_database(path); }

void check_output(const std::string& path, const WriteOptions& options) {
  if (detail::names_database(path)) {
    detail::check_load(path);
    if (!options.format.empty() || !options.schema.empty()) {
      throw Error::usage(setting("output_format") + " and " + setting("output_schema") +
                         " are for files, and the output is a database");
    }
    return;
  }
  if (options.mode != ImportMode::Safe || !options.key.empty()) {
    throw Error::usage(
        setting("mode") + " and " + setting("key") + " need a database as the output",
        "for a table, use " + operation("import_into"));
  }
  const detail::Format& format = detail::choose_format(path, options, false);
  if ((format.name == "records") == options.schema.empty()) {
    throw Error::usage("binary records, as in " + setting("output", "FILE.bin") + ", and " +
                       setting("output_schema", "FILE") + " need each other");
  }
  if (format.name == "records") {
    std::ranges::for_each(options.schema, detail::check_spec);
    format.make_encoder(options);
  }
  if (format.make_encoder == nullptr &&
      (path == "-" || !detail::compression_of(path).extension.empty())) {
    throw Error::usage("HDF5 goes only to a file that is not compressed", "name it like result.h5");
  }
}

Summary write(const Dataset& dataset, const std::string& path, const WriteOptions& options) {
  const detail::Plan& plan = *dataset.plan();
  detail::Cluster& cluster = plan.engine().cluster();
  const auto is_input = [&](const std::string& file) {
    return std::ranges::any_of(plan.sources(),
                               [&](const auto& source) { return source->reads(file); });
  };
  Summary summary;
  plan.engine().together([&] {
    // A launcher gives its ranks a terminal even when its own output is redirected.
    const bool has_terminal = !detail::is_launched(cluster) && isatty(STDOUT_FILENO) == 1;
    check_output(path, options);
    if (detail::names_database(path)) {
      summary = detail::load_database(dataset, path, options.mode, options.key);
      return;
    }
    const detail::Format& format = detail::choose_format(path, options, has_terminal);
    const auto destination = detail::open_destination(cluster, path, is_input);
    if (format.make_encoder == nullptr) {
      summary =
          write(dataset, *detail::hdf5_sink(*destination, printable(path), cluster.rank() == 0));
      return;
    }
    const auto encoder = format.make_encoder(options);
    detail::EncodingSink sink(*encoder, detail::compression_of(path).compress, *destination,
                              cluster.rank() == 0);
    summary = write(options.schema.empty() ? dataset : detail::as_records(dataset, options), sink);
  });
  return summary;
}

}  // namespace quern
