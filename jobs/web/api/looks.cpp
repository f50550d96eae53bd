#include "web/api/looks.h"

#include <sstream>

#include "web/child.h"

namespace quern::web {
namespace {

/// A child's command, with a folder for its files.
class Look {
 public:
  Look(const Workspace& workspace, const char* command)
      : words_{workspace.program(),
               command,
               "--no-mpi",
               "--quiet",
               "--threads=2",
               "--memory=512M",
               "--report=" + path("report")} {}

  std::string path(const char* name) const { return folder_.path() / name; }

  void add(const Texts& words) { words_.insert(words_.end(), words.begin(), words.end()); }

  void add_file(const char* flag, const std::string& text) {
    write_file(path("given"), text);
    add({flag, path("given")});
  }

  void add_import(const Workspace& workspace, const SavedImport& import, const std::string& job,
                  const std::string& day) {
    add_file("--config", job);
    Confinement reach = workspace.reach_of(import);
    if (!import.value("rejects").empty()) {
      fs::create_directory(path("rejects"));
      reach.within.push_back(path("rejects"));
      add({"--rejects", path("rejects/rows.csv")});
    }
    add({"--today", day});
    add(flags_of(reach));
  }

  Answer run(std::size_t lines) const {
    constexpr std::chrono::seconds time{30};
    Answer answer = ask_child(words_, {time, lines, 4 << 20});
    if (answer.is_late) {
      throw Error("it took longer than the page's limit of 30 s", "the command has no such limit");
    }
    if (answer.has_failed) {
      const Json outcome = read_json(path("report/outcome.json"));
      std::string message = outcome.contains("marked")
                                ? outcome["marked"].get<std::string>()
                                : marked_message(std::runtime_error(answer.errors));
      if (message.starts_with(path("given") + ":")) {
        message.replace(0, path("given").size() + 1, "line ");
      }
      throw Error(message.empty() ? "the command has crashed or was killed" : message);
    }
    return answer;
  }

  // Numbers go as text, as the page's own hold only 53 bits.
  Json rows(std::size_t most) {
    add({"--output-format=jsonl"});
    const Answer answer = run(most);
    Json rows = Json::array();
    std::istringstream lines(answer.lines);
    for (std::string line; std::getline(lines, line);) {
      Json& row = rows.emplace_back(Json::array());
      for (const auto& value : nlohmann::ordered_json::parse(line)) {
        row.push_back(value.is_null()
                          ? Json()
                          : Json(value.is_string() ? value.get<std::string>() : value.dump()));
      }
    }
    const Json columns = read_json(path("report/columns.json"));
    return {{"columns", columns.is_null() ? Json::array() : columns},
            {"rows", rows},
            {"is_cut_short", answer.is_cut_short}};
  }

 private:
  TemporaryFolder folder_{trials_folder};
  Texts words_;
};

}  // namespace

Json preview(const Workspace& workspace, const SavedImport& import, const std::string& day) {
  constexpr std::size_t rows = 20;
  Look look(workspace, "query");
  look.add_import(workspace, import, reading_toml_of(import), day);
  look.add({"--limit", std::to_string(rows)});
  Json result = look.rows(rows);
  const Json outcome = read_json(look.path("report/outcome.json"));
  result["inputs"] = outcome.contains("inputs") ? outcome["inputs"] : Json::array();
  return result;
}

std::optional<Error> try_import(const Workspace& workspace, const SavedImport& import,
                                const std::string& day) {
  Look look(workspace, "import");
  look.add_import(workspace, import, toml_of(import), day);
  look.add({"--dry-run=1000"});
  try {
    look.run(1);
  } catch (const Error& error) {
    if (!fs::exists(look.path("report/columns.json"))) {
      throw;
    }
    return error;
  }
  return std::nullopt;
}

Json run_sql(const Workspace& workspace, const std::string& text,
             const std::map<std::string, fs::path>& tables, Confinement reach) {
  Look look(workspace, "sql");
  look.add_file("--file", text);
  reach.is_read_only = true;
  look.add(flags_of(reach));
  for (const auto& [name, folder] : tables) {
    look.add({"--table=" + name + "=" + folder.string()});
  }
  return look.rows(5000);
}

Json rejected_rows(const Workspace& workspace, const fs::path& file) {
  Look look(workspace, "query");
  look.add({file, "--dialect=rfc4180", "--header", "--type=*=text", "--limit=201"});
  return look.rows(200);
}

}  // namespace quern::web
