#include "formats/database/key_lookup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quern::detail {
namespace {

// Each is a query to plan, and SQLite unites at most 500.
constexpr std::size_t keys_at_once = 64;

// One query for each key, which gives its number and then `rest`.
std::string numbered_queries(const std::string& rest, std::size_t count) {
  Database::Names queries;
  while (queries.size() < count) {
    queries.push_back(fmt::format("select {}{}", queries.size(), rest));
  }
  return fmt::to_string(fmt::join(queries, " union all "));
}

}  // namespace

KeyLookup::KeyLookup(const Database& database, const TableName& table, const SqlKey& key,
                     const Database::Names& wanted)
    : width_(wanted.size()),
      queries_(database,
               std::bind_front(numbered_queries,
                               fmt::format("{}{} from {} where {}", wanted.empty() ? "" : ", ",
                                           database.quoted(wanted), database.quoted(table),
                                           database.has_key(key))),
               keys_at_once) {}

std::vector<KeyLookup::Match> KeyLookup::find(const Batch& keys) {
  std::vector<Match> matches;
  queries_.send(keys, [&](SqlStatement& result, std::size_t first_row) {
    while (result.next()) {
      Match& match = matches.emplace_back();
      match.row = static_cast<std::uint32_t>(first_row + std::stoul(cell_text(result.cell(0))));
      while (match.values.size() < width_) {
        match.values.push_back(cell_text(result.cell(match.values.size() + 1)));
      }
    }
  });
  return matches;
}

}  // namespace quern::detail
