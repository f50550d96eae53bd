#include "web/saved_import.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "catalog/entry.h"
#include "catalog/input_options.h"
#include "catalog/run_options.h"
#include "web/people.h"

namespace quern::web {
namespace {

using catalog::Option;

/// What the page may edit, with what those options write to.
struct Editable {
  Editable() {
    all = catalog::all_options(entry.groups);
    std::erase_if(
        all, [](const Option& option) { return option.name == "sql" || option.name == "dry_run"; });
    std::ranges::copy_if(
        catalog::running_options(settings).options, std::back_inserter(all),
        [](const Option& option) { return option.name == "threads" || option.name == "memory"; });
    all.push_back(catalog::input_option("inputs", "", *entry.input));
  }

  const Option* find(std::string name) const {
    std::ranges::replace(name, '-', '_');
    const auto found = std::ranges::find(all, name, &Option::name);
    return found != all.end() ? &*found : nullptr;
  }

  catalog::Entry entry = catalog::import_entry();
  Settings settings;
  std::vector<Option> all;
};

const Option* editable(std::string_view name) {
  static const Editable known;
  return known.find(std::string(name));
}

Texts texts_of(const toml::node* node) {
  Texts texts;
  if (const toml::array* list = node != nullptr ? node->as_array() : nullptr) {
    for (const toml::node& item : *list) {
      std::ranges::move(texts_of(&item), std::back_inserter(texts));
    }
  } else if (node != nullptr && node->value_exact<bool>() != false) {
    std::ostringstream text;
    node->visit([&text](const auto& value) { text << value; });
    texts.push_back(node->value_exact<std::string>().value_or(text.str()));
  }
  return texts;
}

toml::array array_of(const Texts& texts) {
  toml::array list;
  list.insert(list.end(), texts.begin(), texts.end());
  return list;
}

void put_option(toml::table& table, const Option& option, const Texts& values) {
  if (option.value_name.empty()) {
    table.insert_or_assign(option.name, true);
  } else if (option.repeats) {
    table.insert_or_assign(option.name, array_of(values));
  } else {
    table.insert_or_assign(option.name, values.at(0));
  }
}

// Returns its first slip, if any, which would otherwise leave an import with no schedule, and no
// word.
std::string read_serve_table(const toml::table& table, SavedImport& import) {
  std::string slip;
  Schedule& schedule = import.schedule;
  const std::map<std::string_view, std::string*> texts = {{"at", &schedule.at},
                                                          {"every", &schedule.every},
                                                          {"zone", &schedule.zone},
                                                          {"retry_after", &schedule.retry_after},
                                                          {"launcher", &import.launcher}};
  const std::map<std::string_view, Texts*> lists = {
      {"days", &schedule.days}, {"admins", &import.admins}, {"viewers", &import.viewers}};
  const std::map<std::string_view, std::int64_t*> counts = {{"retries", &schedule.retries},
                                                            {"ranks", &import.ranks}};
  for (const auto& [key, node] : table) {
    if (texts.contains(key) && node.is_string()) {
      *texts.at(key) = node.value_or("");
    } else if (counts.contains(key) && node.is_integer()) {
      *counts.at(key) = node.value_or(std::int64_t{0});
    } else if (lists.contains(key)) {
      *lists.at(key) = texts_of(&node);
    } else if (slip.empty()) {
      slip = texts.contains(key)    ? std::string(key) + " in [serve] needs quotes around its value"
             : counts.contains(key) ? std::string(key) + " in [serve] needs a whole number"
                                    : "[serve] has no key " + in_quotes(key.str());
    }
  }
  return slip;
}

toml::table serve_table(const SavedImport& import) {
  const Schedule& own = import.schedule;
  toml::table table{{"at", own.at},
                    {"days", array_of(own.days)},
                    {"every", own.every},
                    {"zone", own.zone},
                    {"retries", own.retries},
                    {"retry_after", own.retry_after},
                    {"launcher", import.launcher},
                    {"ranks", import.ranks},
                    {"admins", array_of(import.admins)},
                    {"viewers", array_of(import.viewers)}};
  for (auto each = table.begin(); each != table.end();) {
    const Texts values = texts_of(&each->second);
    each = values.empty() || values[0].empty() ? table.erase(each) : ++each;
  }
  return table;
}

std::string text_of(const toml::table& table) {
  std::ostringstream text;
  text << toml::toml_formatter(table, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

std::vector<Problem> problems_of_starting(const SavedImport& import) {
  constexpr std::int64_t most_ranks = 4096;
  std::vector<Problem> all = import.schedule.problems();
  if (import.launcher != "local" && import.launcher != "mpirun" && import.launcher != "sbatch") {
    all.push_back({"launcher", "it is local, mpirun or sbatch"});
  }
  if (import.ranks < 1 || import.ranks > (import.launcher == "local" ? 1 : most_ranks)) {
    all.push_back(
        {"ranks", "there may be from 1 to 4,096 ranks, and several need mpirun or sbatch"});
  }
  return all;
}

bool has_any(const Texts& groups, const Texts& wanted) {
  return std::ranges::find_first_of(groups, wanted) != groups.end();
}

}  // namespace

std::string SavedImport::value(const std::string& option) const {
  const auto found = options.find(option);
  return found == options.end() || found->second.empty() ? "" : found->second[0];
}

bool SavedImport::may_be_changed_by(const Person& person) const {
  return person.is_owner || has_any(person.groups, admins);
}

bool SavedImport::may_be_seen_by(const Person& person) const {
  return may_be_changed_by(person) || has_any(person.groups, viewers);
}

std::vector<Problem> SavedImport::problems() const {
  std::vector<Problem> all = problems_of_starting(*this);
  const auto expect = [&all](bool holds, const char* field, const std::string& message) {
    if (!holds) {
      all.push_back({field, message});
    }
  };
  expect(is_plain_name(name), "name", plain_name_rule);
  expect(!value("inputs").empty(), "inputs", "name a file, a folder or a glob");
  expect(!value("into").empty(), "into", "name the table's folder");
  expect(std::ranges::all_of(admins, is_plain_name), "admins", plain_name_rule);
  expect(std::ranges::all_of(viewers, is_plain_name), "viewers", plain_name_rule);
  const Editable fresh;
  for (const auto& [key, values] : options) {
    try {
      const Option* option = fresh.find(key);
      catalog::apply(option != nullptr && option->name == key
                         ? *option
                         : throw Error("the page has no such option"),
                     values);
    } catch (const Error& error) {
      all.push_back({key, error.marked()});
    }
  }
  return all;
}

SavedImport parse_import(const std::string& name, const std::string& text) {
  SavedImport import{.name = name, .text = text};
  try {
    for (const auto& [key, node] : toml::parse(text)) {
      if (const Texts values = texts_of(&node); editable(key) != nullptr && !values.empty()) {
        import.options[editable(key)->name] = values;
      } else if (key == "serve" && node.is_table()) {
        const std::string slip = read_serve_table(*node.as_table(), import);
        import.fault = slip.empty() ? import.fault : slip;
      } else if (key == "explain" || key == "dry_run" || key == "dry-run") {
        import.fault = "with " + std::string(key) + ", its runs would import nothing";
      }
    }
  } catch (const toml::parse_error& error) {
    import.fault =
        "line " + std::to_string(error.source().begin.line) + ": " + printable(error.description());
  }
  import.needs_hand = !import.fault.empty();
  if (const std::vector<Problem> wrong = problems_of_starting(import);
      !wrong.empty() && !import.needs_hand) {
    import.fault = wrong[0].field + ": " + wrong[0].message;
  }
  return import;
}

std::string toml_of(const SavedImport& import) {
  if (parse_import(import.name, import.text).needs_hand) {
    throw Error(
        "the file " + import.name + ".toml cannot be read, and saving would lose what it holds",
        "mend it by hand, or delete the import");
  }
  toml::table table = toml::parse(import.text);
  for (auto each = table.begin(); each != table.end();) {
    each = editable(each->first) != nullptr ? table.erase(each) : ++each;
  }
  for (const auto& [key, values] : import.options) {
    put_option(table, *editable(key), values);
  }
  table.insert_or_assign("serve", serve_table(import));
  return text_of(table);
}

std::string reading_toml_of(const SavedImport& import) {
  ReadOptions unused;
  toml::table table{{"inputs", array_of(import.options.at("inputs"))}};
  for (const Option& option : catalog::reading_options(unused).options) {
    if (import.options.contains(option.name)) {
      put_option(table, option, import.options.at(option.name));
    }
  }
  return text_of(table);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, at, days, every, zone, retries, retry_after)

void to_json(Json& json, const SavedImport& import) {
  json = {{"name", import.name},
          {"options", import.options},
          {"schedule", import.schedule},
          {"launcher", import.launcher},
          {"ranks", import.ranks},
          {"admins", import.admins},
          {"viewers", import.viewers},
          {"fault", import.fault},
          {"revision", hash_of(import.text)}};
}

void from_json(const Json& json, SavedImport& import) {
  Json whole = SavedImport();
  whole.merge_patch(json);
  import = {whole.at("name"),  whole.at("options"), whole.at("schedule"), whole.at("launcher"),
            whole.at("ranks"), whole.at("admins"),  whole.at("viewers")};
  std::erase_if(import.options, [](const auto& option) { return option.second.empty(); });
}

}  // namespace quern::web
