#include <algorithm>
#include <set>

#include "web/api/api.h"
#include "web/api/looks.h"
#include "web/people.h"
#include "web/spelling.h"

namespace quern::web {
namespace {

Json overview_of(const Call& call, const SavedImport& import) {
  Json all = import;
  const std::vector<Run> runs =
      is_plain_name(import.name) ? call.server.runner.runs_of(import.name, 12) : std::vector<Run>();
  const auto last =
      std::ranges::find_if(runs, [](const Run& run) { return run.state != Run::State::Skipped; });
  const std::optional<Seconds> next = call.server.runner.next_of(import);
  all["last"] = last != runs.end() ? json_of(*last) : Json();
  all["is_running"] = std::ranges::count(runs, Run::State::Running, &Run::state) != 0;
  all["next"] = next ? Json(*next) : Json();
  all["may_change"] = import.may_be_changed_by(call.person);
  return all;
}

// Its options with values are ways out, which the editor offers.
Json json_of(const Problem& problem, bool blocks) {
  Json remedies = Json::array();
  for (const Setting& named : Error(problem.message).settings()) {
    if (!named.value.empty()) {
      remedies.push_back(
          {{"option", named.name}, {"value", named.value}, {"label", page_text(mark(named))}});
    }
  }
  return {{"field", problem.field},
          {"message", page_text(problem.message)},
          {"blocks", blocks},
          {"remedies", remedies}};
}

Json problems_of(const Call& call, const SavedImport& import, bool is_new) {
  Json all = Json::array();
  for (const Problem& problem : call.server.workspace.problems(import, call.person)) {
    all.push_back(json_of(problem, true));
  }
  if (is_new && call.server.workspace.find(import.name)) {
    all.push_back(json_of({"name", "there is an import of this name already"}, true));
  }
  return all;
}

// At the first option that it names, if the import has that one or `otherwise` is none.
Problem problem_of(const Error& error, const SavedImport& import, const std::string& otherwise) {
  const std::vector<Setting> named = error.settings();
  const bool is_at_option = !named.empty() && error.marked().starts_with(mark(named[0]));
  if (is_at_option && error.marked().substr(mark(named[0]).size()).starts_with(": ")) {
    return {named[0].name, error.marked().substr(mark(named[0]).size() + 2)};
  }
  const auto own = std::ranges::find_if(
      named, [&](const Setting& each) { return import.options.contains(each.name); });
  return {own != named.end() && (is_at_option || otherwise == "into") ? own->name : otherwise,
          error.marked()};
}

// A file that no longer has the declared columns or types is shown without them, so that they can
// be mended there.
std::optional<Problem> add_preview(const Call& call, SavedImport source, const std::string& day,
                                   Json& result) {
  std::optional<Problem> first;
  do {
    try {
      Json rows = preview(call.server.workspace, source, day);
      result["preview"] = std::move(rows);
      return first ? std::optional(Problem{"type", first->message}) : std::nullopt;
    } catch (const Error& error) {
      first = first.value_or(problem_of(error, source, "inputs"));
    }
  } while (source.options.erase("type") != 0);
  return first;
}

Json save_checked(const Call& call, const SavedImport& import, bool is_new) {
  if (const Json problems = problems_of(call, import, is_new); !problems.empty()) {
    throw Refusal{
        422,
        problems[0]["field"].get<std::string>() + ": " + problems[0]["message"].get<std::string>(),
        problems};
  }
  if (is_new) {
    call.server.runner.remove(import);  // The history of one whose file has gone is not this one's.
  }
  Workspace::save(import);
  call.server.runner.tend(import.name);
  return overview_of(call, parse_import(import.name, toml_of(import)));
}

}  // namespace

Json list_imports(const Call& call) {
  Json all = Json::array();
  for (const SavedImport& import : call.server.workspace.imports()) {
    if (import.may_be_seen_by(call.person)) {
      all.push_back(overview_of(call, import));
    }
  }
  return all;
}

Json get_import(const Call& call) { return overview_of(call, call.import_to_see()); }

Json create_import(const Call& call) {
  call.expect_to_create();
  const std::scoped_lock lock(call.server.saving);
  SavedImport import = call.body;
  if (const auto original = call.server.workspace.find(call.body.value("copy_of", ""));
      original && original->may_be_changed_by(call.person)) {
    import.text = original->text;
  }
  return save_checked(call, import, true);
}

Json change_import(const Call& call) {
  const std::scoped_lock lock(call.server.saving);
  const SavedImport stored = call.import_to_change();
  if (call.body.value("revision", "") != hash_of(stored.text)) {
    throw Refusal{409, "someone has changed this import since you opened it; load the page again"};
  }
  SavedImport import = call.body;
  import.name = stored.name;
  import.text = stored.text;
  return save_checked(call, import, false);
}

Json delete_import(const Call& call) {
  const std::scoped_lock lock(call.server.saving);
  call.server.runner.remove(call.import_to_change());
  return Json::object();
}

// A fault of the input does not keep an import from being saved, as its file may be yet to come.
Json check_import(const Call& call) {
  static const std::set<std::string> of_others = {
      "name",        "into",     "mode",   "key",     "partition", "sort_by", "layout",
      "writer",      "where",    "select", "at",      "days",      "every",   "retries",
      "retry_after", "launcher", "ranks",  "threads", "memory",    "admins",  "viewers"};
  call.expect_to_create();
  const SavedImport import = call.body.at("import");
  const bool is_new = call.body.value("is_new", true);
  const std::optional<SavedImport> stored = call.server.workspace.find(import.name);
  if (stored && !stored->may_be_changed_by(call.person)) {
    return {{"problems", {json_of({"name", "there is an import of this name already"}, true)}},
            {"upcoming", Json::array()}};
  }
  Json result = {{"problems", problems_of(call, import, is_new)}, {"upcoming", Json::array()}};
  Json& problems = result["problems"];
  constexpr Seconds year_3000 = 32'503'680'000;
  std::optional<Seconds> next = std::clamp<Seconds>(call.body.value("after", now()), 0, year_3000);
  while (import.schedule.problems().empty() && result["upcoming"].size() < 3 &&
         (next = import.schedule.next_after(*next))) {
    result["upcoming"].push_back(*next);
  }
  if (!std::ranges::all_of(problems,
                           [](const Json& each) { return of_others.contains(each["field"]); })) {
    return result;
  }
  const LookTicket ticket(call.server);
  const std::string day = call.day().empty() ? import.schedule.day_of(now()) : call.day();
  const auto has_problem = [&](const char* field) {
    return std::ranges::any_of(problems, [=](const Json& each) { return each["field"] == field; });
  };
  SavedImport source = import;
  if (has_problem("into")) {
    source.options.erase("into");  // which would let it read that table
  }
  if (const std::optional<Problem> wrong = add_preview(call, source, day, result)) {
    problems.push_back(json_of(*wrong, false));
  }
  try {
    if (const std::optional<Error> of_rows =
            problems.empty() ? try_import(call.server.workspace, import, day) : std::nullopt) {
      problems.push_back(json_of(problem_of(*of_rows, import, "inputs"), false));
    }
  } catch (const Error& error) {
    problems.push_back(json_of(problem_of(error, import, "into"), true));
  }
  return result;
}

// The names that begin as the body's "path" does.
Json list_files(const Call& call) {
  constexpr std::size_t most_shown = 50;
  constexpr std::size_t most_seen = 20'000;
  call.expect_to_create();
  const fs::path typed = call.body.value("path", "");
  const fs::path folder = typed.parent_path();
  const Confinement reach = call.server.workspace.reach_of({});
  std::set<std::string> names;
  std::error_code ignored;
  std::size_t seen = 0;
  for (const fs::directory_entry& entry :
       reach.allows(folder) ? fs::directory_iterator(folder, ignored) : fs::directory_iterator()) {
    if (const std::string name = entry.path().filename();
        name.starts_with(typed.filename().string()) && name[0] != '.') {
      names.insert(entry.path().string() + (entry.is_directory(ignored) ? "/" : ""));
    }
    if (++seen == most_seen) {
      break;
    }
  }
  return Texts(
      names.begin(),
      std::next(names.begin(), static_cast<std::ptrdiff_t>(std::min(names.size(), most_shown))));
}

}  // namespace quern::web
