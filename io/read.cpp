// Rank 0 lists and samples the input, and the other ranks take its word.

#include "quern/read.h"

#include "csv/headers.h"
#include "csv/sample.h"
#include "csv/source.h"
#include "runtime/engine.h"

namespace quern {
namespace {

using namespace detail;

void check_options(const ReadOptions& options) {
  const char delimiter = options.delimiter.value_or(',');
  if (delimiter == '"' || delimiter == '\n' || delimiter == '\r' || delimiter == '\0' ||
      (delimiter & 0x80) != 0) {
    throw Error::usage(in_quotes({&delimiter, 1}) + " cannot be the separator");
  }
}

std::vector<InputFile> share_listing(Cluster& cluster, const std::vector<std::string>& inputs) {
  Bytes bytes;
  for (const InputFile& file :
       cluster.rank() == 0 ? list_inputs(inputs) : std::vector<InputFile>()) {
    if (!file.is_regular) {
      throw Error(printable(file.path) +
                  " is a pipe or a device, and only regular files can be read");
    }
    put_text(bytes, file.path);
    put(bytes, file.size);
    put(bytes, file.is_repeat);
  }
  bytes = cluster.broadcast(std::move(bytes));
  std::vector<InputFile> files;
  for (WireReader in(bytes); !in.done();) {
    files.push_back({std::string(in.get_text()), in.get<std::uint64_t>(), true, in.get<bool>()});
  }
  return files;
}

std::vector<ColumnFormat> share_formats(Cluster& cluster, const FileSet& files,
                                        const std::vector<std::string>& names) {
  Bytes bytes;
  for (const ColumnFormat& column :
       cluster.rank() == 0 ? infer_formats(files, names) : std::vector<ColumnFormat>()) {
    put(bytes, column.type);
    put(bytes, column.is_declared);
  }
  bytes = cluster.broadcast(std::move(bytes));
  WireReader in(bytes);
  std::vector<ColumnFormat> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) {
    columns.push_back({name, in.get<Type>(), in.get<bool>()});
  }
  return columns;
}

}  // namespace

Dataset read(Context& context, const std::vector<std::string>& inputs, const ReadOptions& options) {
  Engine& engine = context.engine();
  std::shared_ptr<Source> source;
  engine.together([&] {
    check_options(options);
    auto files = std::make_unique<FileSet>(share_listing(engine.cluster(), inputs), options);
    const Headers headers = read_headers(*files, engine.cluster(), engine.team());
    auto columns = share_formats(engine.cluster(), *files, headers.names);
    source = csv_source(engine, std::move(files), std::move(columns), headers.description);
  });
  return read(context, source);
}

}  // namespace quern
