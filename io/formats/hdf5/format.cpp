
#include "common/encoded_output.h"
#include "connector/host.h"
#include "files/agreement.h"
#include "format_list.h"
#include "formats/hdf5/plain_file.h"

namespace quern::detail {
namespace {

OpenedInput open_hdf5(const InputRequest& request) {
  expect_no_leniency(request.options);
  Host& host = request.host;
  std::vector<Hdf5Input> all;
  for (const std::string& input : request.inputs) {
    const auto [path, object] = file_and_part(input);
    for (const InputFile& file : share_listing(host, {path})) {
      if (!has_extension_of(*find_format("hdf5"), file.path)) {
        throw Error(
            printable(file.path) + " is text, but other inputs are HDF5 files or lie in a table",
            "name one kind with a glob, such as \"prices/*.csv\"");
      }
      all.push_back({file, object});
    }
  }
  return {hdf5_source(host, std::move(all)), request.options};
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
  return {{file, file->sink.get()}};
}

}  // namespace

void add_hdf5_formats(Formats& formats) {
  formats.push_back({.name = "hdf5",
                     .extensions = {".h5", ".hdf5", ".hdf"},
                     .has_parts = true,
                     .open = open_hdf5,
                     .check_output = check_hdf5_output,
                     .create = create_hdf5});
}

}  // namespace quern::detail
