#include "web/api/api.h"

#include <algorithm>
#include <set>

#include "web/child.h"
#include "web/spelling.h"

namespace quern::web {
namespace {

Json get_session(const Call& call) {
  Json session = {{"name", call.person.name},
                  {"groups", call.person.groups},
                  {"is_owner", call.person.is_owner},
                  {"may_create", call.may_create()}};
  if (call.may_create()) {
    Texts folders = call.server.workspace.reach().within;
    folders[0] = data_folder;
    std::set<std::string> groups;
    for (const Person& person : people_of(".")) {
      groups.insert(person.groups.begin(), person.groups.end());
    }
    session.update({{"folders", folders},
                    {"workspace", fs::current_path().string()},
                    {"all_groups", groups},
                    {"has_mpirun", is_on_path("mpirun")},
                    {"has_sbatch", is_on_path("sbatch")}});
  }
  return session;
}

struct Route {
  std::string_view method;
  std::string_view pattern;
  Json (*handle)(const Call&);
};

constexpr auto routes = std::to_array<Route>({
    {"GET", "/api/session", get_session},
    {"GET", "/api/imports", list_imports},
    {"POST", "/api/imports", create_import},
    {"GET", "/api/imports/*", get_import},
    {"PUT", "/api/imports/*", change_import},
    {"DELETE", "/api/imports/*", delete_import},
    {"GET", "/api/imports/*/runs", list_runs},
    {"POST", "/api/imports/*/runs", start_run},
    {"POST", "/api/imports/*/stop", stop_run},
    {"GET", "/api/imports/*/runs/*", get_run},
    {"GET", "/api/imports/*/runs/*/rejects", get_rejects},
    {"POST", "/api/check", check_import},
    {"POST", "/api/files", list_files},
    {"GET", "/api/tables", list_tables},
    {"POST", "/api/sql", query_tables},
});

std::optional<Texts> match(const fs::path& pattern, const fs::path& path) {
  Texts names;
  const bool fits =
      std::ranges::equal(pattern, path, [&names](const fs::path& wanted, const fs::path& part) {
        names.insert(names.end(), wanted == "*" ? 1 : 0, part);
        return wanted == "*" || wanted == part;
      });
  return fits ? std::optional(names) : std::nullopt;
}

Json parse_body(const std::string& text) {
  constexpr int most_depth = 8;
  const Json body =
      Json::parse(text.empty() ? "{}" : text, [](int depth, Json::parse_event_t, const Json&) {
        return depth <= most_depth ? true : throw Refusal{400, "the request is nested too deeply"};
      });
  return body.is_object() ? body : throw Refusal{400, "the request is not a JSON object"};
}

Json route(Server& server, const Request& request) {
  for (const Route& each : routes) {
    if (const auto names =
            each.method == request.method ? match(each.pattern, request.path) : std::nullopt) {
      return each.handle({server, request.person, parse_body(request.body), *names});
    }
  }
  throw Refusal{404, "there is no such call"};
}

}  // namespace

SavedImport Call::import_to_see() const {
  const std::optional<SavedImport> import = server.workspace.find(names.at(0));
  return import && import->may_be_seen_by(person)
             ? *import
             : throw Refusal{404, "there is no import " + in_quotes(names[0])};
}

SavedImport Call::import_to_change() const {
  const SavedImport import = import_to_see();
  return import.may_be_changed_by(person) ? import
                                          : throw Refusal{403, "you may only view this import"};
}

bool Call::may_create() const {
  return person.is_owner ||
         std::ranges::any_of(server.workspace.imports(), [this](const SavedImport& each) {
           return each.may_be_changed_by(person);
         });
}

void Call::expect_to_create() const {
  if (!may_create()) {
    throw Refusal{403, "only an owner or an admin of an import may do this"};
  }
}

std::string Call::day() const {
  const std::string given = body.value("day", "");
  return given.empty() || is_day(given)
             ? given
             : throw Refusal{400, in_quotes(given) + " is not a date such as 2024-05-06"};
}

LookTicket::LookTicket(Server& server) : server_(server) {
  constexpr int most = 6;
  if (++server_.looks > most) {
    --server_.looks;
    throw Refusal{429, "6 previews and queries are running already; try again in a moment"};
  }
}

Response answer(Server& server, const Request& request) {
  const auto refusal = [](const Refusal& why) {
    return Response{why.status, json_text({{"error", why.message}, {"problems", why.problems}})};
  };
  try {
    return {200, json_text(route(server, request))};
  } catch (const Refusal& why) {
    return refusal(why);
  } catch (const Error& error) {
    return refusal({409, page_text(error.marked())});
  } catch (const Json::exception& error) {
    return refusal({400, std::string("the request is malformed: ") + error.what()});
  } catch (const std::exception& error) {
    return refusal({500, error.what()});
  }
}

}  // namespace quern::web
