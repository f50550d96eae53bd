
#include "format_list.h"
#include "formats/database/address.h"
#include "formats/database/load.h"
#include "formats/database/source.h"

namespace quern::detail {
namespace {

OpenedInput open_database(const InputRequest& request) {
  if (request.inputs.size() > 1) {
    throw Error::usage(
        "a database must be the only input",
        "join the others with " + setting("join") + ", or unite tables with " + setting("sql"));
  }
  return {database_source(request.host, request.inputs[0], request.options), request.options};
}

void check_database_output(const std::string& path, const WriteOptions& options) {
  check_load(path);
  if (!options.format.empty() || !options.schema.empty()) {
    throw Error::usage(setting("output_format") + " and " + setting("output_schema") +
                       " are for files, and the output is a database");
  }
}

}  // namespace

void add_database_formats(Formats& formats) {
  formats.push_back({.name = "database",
                     .claims_name = names_database,
                     .open = open_database,
                     .claims_output = names_database,
                     .check_output = check_database_output,
                     .create = start_load});
}

}  // namespace quern::detail
