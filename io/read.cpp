#include "quern/read.h"

#include "csv/dialects.h"
#include "csv/input.h"
#include "files/decode.h"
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

// `stream`, if given, takes the place of `inputs`.
Dataset read_text(Context& context, const std::vector<std::string>& inputs, std::istream* stream,
                  const ReadOptions& options) {
  Engine& engine = context.engine();
  std::shared_ptr<Source> source;
  engine.together([&] {
    check_input(options);
    auto files = stream != nullptr ? std::vector<InputFile>{{"stream", 0, false}}
                                   : share_listing(engine.cluster(), inputs);
    const auto input = std::make_shared<CsvInput>(engine, std::move(files), options, stream);
    source =
        input->files().is_streamed() ? read_as_streams(input) : read_by_position(engine, input);
  });
  return read(context, source);
}

}  // namespace

void check_input(const ReadOptions& options) {
  constexpr std::uint64_t longest_row = 1 << 30;
  dialect_of(options);
  check_encoding(options.encoding);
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
  return read_text(context, inputs, nullptr, options);
}

Dataset read(Context& context, std::istream& stream, const ReadOptions& options) {
  return read_text(context, {}, &stream, options);
}

}  // namespace quern
