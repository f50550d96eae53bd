#include <algorithm>

#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/parquet/read/input.h"
#include "formats/parquet/write/file.h"
#include "formats/parquet/write/sink.h"

namespace quern::detail {
namespace {

// In a header of text such as PAR1,PAR2 no such byte follows.
bool starts_as_parquet(std::string_view start) {
  return (start.starts_with(parquet::magic) || start.starts_with("PARE")) && start.size() > 4 &&
         std::ranges::any_of(start.substr(4), [](char byte) {
           return static_cast<unsigned char>(byte) < ' ' && byte != '\t' && byte != '\n' &&
                  byte != '\r';
         });
}

OpenedInput open_parquet(const InputRequest& request) {
  return {std::make_shared<parquet::ParquetInput>(request.host, request.files, request.options),
          request.options};
}

void check_parquet_output(const std::string& path, const WriteOptions& /*options*/) {
  if (without_compression(path) != path) {
    throw Error::usage("Parquet is compressed within, and not as a whole",
                       "name it like result.parquet");
  }
}

}  // namespace

void add_parquet_formats(Formats& formats) {
  formats.push_back({.name = "parquet",
                     .extensions = {".parquet", ".pq"},
                     .input_extensions = {".parquet", ".pq"},
                     .is_nameable = true,
                     .claims_start = starts_as_parquet,
                     .open = open_parquet,
                     .keeps_offsets = true,
                     .check_output = check_parquet_output,
                     .create = parquet::create_file,
                     .start_file = parquet::start_file});
}

}  // namespace quern::detail
