#include <cctype>

#include "quern/launch.h"
#include "quern/table.h"
#include "web/api/api.h"
#include "web/api/looks.h"
#include "web/spelling.h"

namespace quern::web {
namespace {

struct Target {
  fs::path folder;
  std::string path;  // as an import spells it
  Texts imports;
};

std::string word_for(std::string word) {
  for (char& c : word) {
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  }
  return word;
}

// The tables of the imports that the person may see, by their names in SQL. Of several whose
// folders have one name none gets that, or a query would come to read another table.
std::map<std::string, Target> targets_of(const Call& call) {
  std::map<fs::path, Target> by_folder;
  for (const SavedImport& import : call.server.workspace.imports()) {
    const fs::path folder = table_of(import);
    if (std::error_code ignored; !folder.empty() && import.may_be_seen_by(call.person) &&
                                 call.server.workspace.reach().allows(folder) &&
                                 fs::is_directory(folder / "_manifest", ignored)) {
      by_folder.try_emplace(folder, Target{folder, import.value("into"), {}})
          .first->second.imports.push_back(import.name);
    }
  }
  std::map<std::string, int> uses;
  for (const auto& [folder, target] : by_folder) {
    ++uses[word_for(folder.filename())];
  }
  std::map<std::string, Target> all;
  for (const auto& [folder, target] : by_folder) {
    std::string name = word_for(folder.filename());
    for (bool is_taken = uses[name] > 1; is_taken; is_taken = uses[name]++ != 0) {
      name += "_" + word_for(target.imports[0]);
    }
    all.emplace(name, target);
  }
  return all;
}

Json facts_of(const TableInfo& table) {
  constexpr std::size_t most_partitions = 500;
  Json facts = {{"version", table.version},
                {"key", table.options.key},
                {"sort_by", table.options.sort_by},
                {"partition", table.options.partitions},
                {"partition_count", table.partitions.size()},
                {"columns", Json::array()},
                {"partitions", Json::array()}};
  for (const Field& field : table.schema) {
    facts["columns"].push_back(
        {{"name", field.name}, {"type", type_name(StoredType(field.type, field.bits))}});
  }
  PartitionInfo all;
  for (const PartitionInfo& part : table.partitions) {
    all.rows += part.rows;
    all.bytes += part.bytes;
    if (facts["partitions"].size() < most_partitions) {
      facts["partitions"].push_back(
          {{"name", part.name}, {"rows", part.rows}, {"bytes", part.bytes}, {"files", part.files}});
    }
  }
  facts.update({{"rows", all.rows}, {"bytes", all.bytes}});
  return facts;
}

// Those that runs have made. A table itself keeps only its newest.
Json versions_of(const Call& call, const Target& target) {
  std::map<std::uint64_t, Json, std::greater<>> by_version;
  for (const std::string& import : target.imports) {
    for (const Run& run : call.server.runner.runs_of(import, 200)) {
      if (run.table == target.folder && run.summary.contains("table_version")) {
        by_version[run.summary["table_version"]] = {{"version", run.summary["table_version"]},
                                                    {"import", import},
                                                    {"run", run.number},
                                                    {"ended", run.ended},
                                                    {"rows", run.summary["rows_written"]}};
      }
    }
  }
  Json all = Json::array();
  for (const auto& [version, facts] : by_version) {
    all.push_back(facts);
  }
  return all;
}

}  // namespace

// Reading a manifest runs no job.
Json list_tables(const Call& call) {
  Context context = context_alone({.threads = 1});
  Json all = Json::array();
  for (const auto& [name, target] : targets_of(call)) {
    Json own = {{"name", name},
                {"quoted_name", quote_name(name)},
                {"path", target.path},
                {"imports", target.imports},
                {"versions", versions_of(call, target)}};
    try {
      const std::optional<TableInfo> table = table_info(context, target.folder);
      if (!table) {
        continue;
      }
      own["facts"] = facts_of(*table);
    } catch (const Error& error) {
      own["fault"] = page_text(error.marked());
    }
    all.push_back(own);
  }
  return all;
}

Json query_tables(const Call& call) {
  Confinement reach = call.server.workspace.reach();
  std::map<std::string, fs::path> tables;
  if (!call.person.is_owner) {
    reach.within.clear();
  }
  for (const auto& [name, target] : targets_of(call)) {
    tables[name] = target.folder;
    reach.within.push_back(target.folder);
  }
  const LookTicket ticket(call.server);
  try {
    return run_sql(call.server.workspace, call.body.at("sql"), tables, reach);
  } catch (const Error& error) {
    throw Refusal{422, page_text(error.marked())};
  }
}

}  // namespace quern::web
