#include <algorithm>

#include "exec/engine.h"
#include "format_list.h"
#include "table/commits/versions.h"
#include "table/source.h"

namespace quern::detail {
namespace {

bool claims_table(const InputRequest& request) {
  Cluster& cluster = Engine::behind(request.host).cluster();
  const auto is_table = [](const std::string& input) {
    return !input.empty() && TableFolder(input).has_manifests();
  };
  return cluster.max(cluster.rank() == 0 && std::ranges::any_of(request.inputs, is_table) ? 1
                                                                                          : 0) != 0;
}

OpenedInput open_table(const InputRequest& request) {
  if (request.inputs.size() > 1) {
    throw Error("a table must be the only input",
                "import the others into it, or join them with " + setting("join"));
  }
  const TableFolder folder(request.inputs[0]);
  Manifest manifest = share_newest(Engine::behind(request.host).cluster(), folder);
  expect_table(manifest, folder);
  expect_no_leniency(request.options);
  return {table_source(Engine::behind(request.host), folder, std::move(manifest), false),
          request.options};
}

}  // namespace

void add_table_formats(Formats& formats) {
  formats.push_back({.name = "table", .claims = claims_table, .open = open_table});
}

}  // namespace quern::detail
