
#include "common/encoded_output.h"
#include "connector/host.h"
#include "files/decode.h"
#include "format_list.h"
#include "formats/hdf5/plain_file.h"

namespace quern::detail {
namespace {

OpenedInput open_hdf5(const InputRequest& request) {
  expect_no_leniency(request);
  std::vector<Hdf5Input> all;
  for (const InputFile& file : request.files) {
    if (file.archive || is_compressed(file.path)) {
      throw Error("HDF5 is read only from a plain file", "unpack it first")
          .at(printable(file.path));
    }
    all.push_back({file, file_and_part(request.inputs[file.input]).second});
  }
  return {hdf5_source(request.host, std::move(all)), request.options};
}

void check_hdf5_output(const std::string& path, const WriteOptions& /*options*/) {
  if (path == "-" || without_compression(path) != path) {
    throw Error::usage("HDF5 goes only to a file that is not compressed", "name it like result.h5");
  }
}

OpenedOutput create_hdf5(const OutputRequest& request) {
  struct File {
    std::unique_ptr<Destination> destination;
    std::unique_ptr<Sink> sink;
  };
  Host& host = request.host;
  const auto file = std::make_shared<File>();
  file->destination = open_destination(host, request.path, request.is_input);
  file->sink = hdf5_sink(*file->destination, printable(request.path), host.rank() == 0);
  return {std::shared_ptr<Sink>(file, file->sink.get())};
}

}  // namespace

void add_hdf5_formats(Formats& formats) {
  formats.push_back({.name = "hdf5",
                     .extensions = {".h5", ".hdf5", ".hdf"},
                     .input_extensions = {".h5", ".hdf5", ".hdf"},
                     .has_parts = true,
                     .open = open_hdf5,
                     .check_output = check_hdf5_output,
                     .create = create_hdf5});
}

}  // namespace quern::detail
