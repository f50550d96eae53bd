
#include "exec/engine.h"
#include "format_list.h"
#include "table/commits/versions.h"
#include "table/source.h"

namespace quern::detail {
namespace {

bool is_table(const std::string& input) {
  return !input.empty() && input != "-" && TableFolder(input).has_manifests();
}

OpenedInput open_table(const InputRequest& request) {
  const TableFolder folder{std::string(request.name)};
  Manifest manifest = share_newest(Engine::behind(request.host).cluster(), folder);
  expect_table(manifest, folder);
  expect_no_leniency(request);
  return {table_source(Engine::behind(request.host), folder, std::move(manifest), false),
          request.options};
}

}  // namespace

void add_table_formats(Formats& formats) {
  formats.push_back({.name = "table", .claims_name = is_table, .open = open_table});
}

}  // namespace quern::detail
