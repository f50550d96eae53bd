
#include "format_list.h"
#include "formats/bloomberg/reply.h"

namespace quern::detail {
namespace {

bool is_reply(const ReadOptions& options) { return options.dialect == "bpipe"; }

void check_reply(const ReadOptions& options) {
  if (is_reply(options) &&
      (options.header || options.skip || options.skip_footer || !options.names.empty())) {
    throw Error::usage(setting("header") + ", " + setting("names") + " and " + setting("skip") +
                       " do not go with a Bloomberg reply");
  }
}

OpenedInput open_reply(const InputRequest& request) {
  const ReadOptions options = for_replies(request.options);
  return find_format("csv")->open(
      {request.host, request.inputs, request.name, request.files, request.stream, options,
       Envelope{
           [options](StreamPtr file) { return unwrap_reply(std::move(file), options); },
           reply_columns,
           [](const std::string& name) { return name == "security" || name.starts_with("ID_"); }}});
}

}  // namespace

void add_bloomberg_formats(Formats& formats) {
  formats.push_back({.name = "bpipe",
                     .check_input = check_reply,
                     .claims_options = is_reply,
                     .open = open_reply});
}

}  // namespace quern::detail
