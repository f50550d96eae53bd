#include "web/api/api.h"
#include "web/api/looks.h"
#include "web/launch.h"

namespace quern::web {
namespace {

constexpr std::size_t all_runs = 1000;

// With its folder.
std::pair<Run, fs::path> run_named(const Call& call) {
  const std::string import = call.import_to_see().name;
  for (const Run& run : call.server.runner.runs_of(import, all_runs)) {
    if (std::to_string(run.number) == call.names.at(1)) {
      return {run, call.server.runner.folder_of(import, run)};
    }
  }
  throw Refusal{404, "there is no such run"};
}

}  // namespace

Json list_runs(const Call& call) {
  Json all = Json::array();
  for (const Run& run : call.server.runner.runs_of(call.import_to_see().name, all_runs)) {
    all.push_back(json_of(run));
  }
  return all;
}

Json start_run(const Call& call) {
  const SavedImport import = call.import_to_change();
  if (!import.fault.empty()) {
    throw Refusal{409, "its file cannot be read: " + import.fault};
  }
  return json_of(call.server.runner.start(import, call.person.name, call.day()));
}

Json stop_run(const Call& call) {
  call.server.runner.stop(call.import_to_change());
  return Json::object();
}

Json get_run(const Call& call) {
  const auto [run, folder] = run_named(call);
  Json all = json_of(run);
  all.update(details_of(folder));
  if (call.import_to_see().may_be_changed_by(call.person)) {
    all["command"] = run.command;
  }
  return all;
}

Json get_rejects(const Call& call) {
  const fs::path file = rejects_in(run_named(call).second);
  if (!fs::exists(file)) {
    throw Refusal{404, "this run has set no rows aside"};
  }
  const LookTicket ticket(call.server);
  return rejected_rows(call.server.workspace, file);
}

}  // namespace quern::web
