#include "web/workspace.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "quern/write.h"

namespace quern::web {
namespace {

constexpr std::array own_folders = {imports_folder, runs_folder, people_folder};
constexpr const char* tables_file = "runs/.tables";

fs::path file_of_import(const std::string& name) {
  return fs::path(imports_folder) / (name + ".toml");
}

// Those that are still there.
std::set<std::string> remembered_tables() {
  std::set<std::string> tables;
  for (const Json& table : read_json(tables_file)) {
    if (std::error_code ignored;
        fs::exists(fs::path(table.get<std::string>()) / "_manifest", ignored)) {
      tables.insert(table.get<std::string>());
    }
  }
  return tables;
}

bool holds(const fs::path& folder, const fs::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

void expect_workspace(const fs::path& folder) {
  if (std::error_code ignored; !fs::is_directory(folder / people_folder, ignored)) {
    throw Error("there is no workspace here", operation("serve") + " makes one")
        .at(folder.string());
  }
}

Workspace::Workspace(const ServeOptions& options) : program_(fs::read_symlink("/proc/self/exe")) {
  for (const std::string& folder : options.folders) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
      throw Error::usage("there is no folder " + in_quotes(folder)).at(Setting{"folder"});
    }
    reach_.within.push_back(real_path(folder));
  }
  if (std::error_code failure;
      !fs::create_directories(fs::path(options.workspace) / data_folder, failure) && failure) {
    throw Error("cannot make the workspace: " + failure.message()).at(options.workspace);
  }
  fs::current_path(options.workspace);
  reach_.within.insert(reach_.within.begin(), real_path(data_folder));
  for (const char* folder : own_folders) {
    if (mkdir(folder, 0700) != 0 && errno != EEXIST) {
      throw failure_to(std::string("make the workspace's folder ") + folder);
    }
    reach_.except.push_back(real_path(folder));
  }
  lock_ = try_lock(fs::path(runs_folder) / ".server");
  if (!lock_) {
    throw Error("another server is using this workspace",
                "stop that one; to get a link to it, use " + operation("token add"))
        .at(options.workspace);
  }
  std::error_code ignored;
  fs::remove_all(trials_folder, ignored);
  fs::create_directories(trials_folder);
}

Confinement Workspace::reach_of(const SavedImport& import) const {
  Confinement own = reach_;
  std::set<std::string> tables = remembered_tables();
  for (const SavedImport& other : imports()) {
    if (other.name != import.name) {
      tables.insert(table_of(other));
    }
  }
  tables.erase("");
  tables.erase(table_of(import));
  own.except.insert(own.except.end(), tables.begin(), tables.end());
  return own;
}

void Workspace::remember_table(const SavedImport& import) const {
  const std::scoped_lock lock(mutex_);
  const Json known = read_json(tables_file);
  auto tables = known.is_array() ? known.get<std::set<std::string>>() : std::set<std::string>();
  if (tables.insert(table_of(import)).second) {
    write_file(tables_file, json_text(tables));
  }
}

std::optional<SavedImport> Workspace::find(const std::string& name) const {
  const std::optional<std::string> text =
      is_plain_name(name) ? read_file(file_of_import(name)) : std::nullopt;
  if (!text) {
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  SavedImport& known = parsed_[name];
  if (known.name != name || known.text != *text) {
    known = parse_import(name, *text);
  }
  return known;
}

std::vector<SavedImport> Workspace::imports() const {
  std::vector<SavedImport> all;
  for (const fs::directory_entry& file : fs::directory_iterator(imports_folder)) {
    const std::string name = file.path().stem();
    if (file.path().extension() != ".toml" || name.starts_with('.')) {
      continue;
    }
    if (!is_plain_name(name)) {
      all.push_back({.name = name, .fault = std::string("rename its file: ") + plain_name_rule});
    } else if (auto import = find(name)) {
      all.push_back(std::move(*import));
    }
  }
  std::ranges::sort(all, {}, &SavedImport::name);
  return all;
}

void Workspace::save(const SavedImport& import) {
  write_file(file_of_import(import.name), toml_of(import));
}

void Workspace::remove(const std::string& name) { fs::remove(file_of_import(name)); }

// Whoever may see an import may read its table, so it must be theirs to show.
std::vector<Problem> Workspace::problems_of_target(const SavedImport& import,
                                                   const Person& person) const {
  const fs::path table = table_of(import);
  const std::optional<SavedImport> stored = find(import.name);
  const bool has_it_already =
      stored && stored->may_be_changed_by(person) && table_of(*stored) == table;
  bool is_own = person.is_owner;
  for (const SavedImport& other : imports()) {
    const fs::path theirs = table_of(other);
    if (theirs == table && !has_it_already && !other.may_be_changed_by(person)) {
      return {{"into", "this is the table of an import that you may not change"}};
    }
    if (other.name != import.name && !theirs.empty() && theirs != table &&
        (holds(theirs, table) || holds(table, theirs))) {
      return {{"into", "a table can neither hold another nor lie in one"}};
    }
    is_own = is_own || theirs == table;
  }
  std::error_code ignored;
  const bool is_table = fs::is_directory(table / "_manifest", ignored);
  if (std::ranges::count(reach_.within, table.string()) != 0 ||
      (!is_table && fs::exists(table, ignored) &&
       !(fs::is_directory(table, ignored) && fs::is_empty(table, ignored)))) {
    return {{"into", "a table needs a folder of its own, such as " +
                         printable((fs::path(import.value("into")) / "prices").string())}};
  }
  if (is_table && !is_own) {
    return {{"into", "there is a table here already, which only an owner can give an import"}};
  }
  return {};
}

std::vector<Problem> Workspace::problems(const SavedImport& import, const Person& person) const {
  std::vector<Problem> all = import.problems();
  const Confinement own = reach_of(import);
  for (const char* key : {"inputs", "into", "schema", "format_file"}) {
    for (const std::string& path :
         import.options.contains(key) ? import.options.at(key) : Texts()) {
      if (is_database_url(path) || !own.allows(path)) {
        std::erase_if(all, [key](const Problem& each) { return each.field == key; });
        all.push_back(
            {key, printable(path) + (!is_database_url(path) && reach_.allows(path)
                                         ? " lies in the table of another import"
                                         : " is not in the folders that this server was given")});
      }
    }
  }
  if (std::ranges::count(all, "into", &Problem::field) == 0) {
    std::ranges::move(problems_of_target(import, person), std::back_inserter(all));
  }
  if (!import.may_be_changed_by(person)) {
    all.push_back(
        {"admins", "name one of your own groups, or you could no longer change this import"});
  }
  return all;
}

Texts flags_of(const Confinement& confinement) {
  Texts flags(confinement.is_read_only ? 1 : 0, "--read-only");
  for (const std::string& folder : confinement.within) {
    flags.push_back("--within=" + folder);
  }
  for (const std::string& folder : confinement.except) {
    flags.push_back("--except=" + folder);
  }
  return flags;
}

fs::path table_of(const SavedImport& import) {
  return import.value("into").empty() ? "" : real_path(import.value("into"));
}

}  // namespace quern::web
