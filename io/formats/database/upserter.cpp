#include "formats/database/upserter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "columns/rows.h"
#include "formats/database/column_types.h"

namespace quern::detail {
namespace {

// A clause first tries to insert, and that fails for lack of a value even if the row exists.
bool lacks_required_column(const Database::Names& given, const std::vector<SqlColumn>& columns) {
  return std::ranges::any_of(columns, [&](const SqlColumn& column) {
    return column.is_required && !column.has_default && std::ranges::count(given, column.name) == 0;
  });
}

std::string update_of_one_row(const Database& database, const TableName& table, const SqlKey& key,
                              Database::Names others) {
  for (std::string& name : others) {
    name = database.quoted(name) + " = ?";
  }
  return fmt::format("update {} set {} where {}", database.quoted(table), fmt::join(others, ", "),
                     database.has_key(key));
}

}  // namespace

SqlKey find_key(const Database& database, const TableName& table, const Database::Names& names) {
  const std::vector<SqlKey> keys = database.unique_keys(table);
  if (names.empty() && keys.size() > 1) {
    throw Error(setting("mode", "upsert") + " needs " + setting("key") +
                ", as the table has more than one unique index");
  }
  const auto found = std::ranges::find_if(
      keys, [&](const SqlKey& key) { return names.empty() || key.is_on(names); });
  if (found == keys.end()) {
    throw Error(
        names.empty()
            ? setting("mode", "upsert") + " needs a table with a primary key or a unique index"
            : "the table has no primary key or unique index on just " +
                  printable(fmt::to_string(fmt::join(names, ", "))),
        "an index is no key if it is partial, or on an expression or the start of a column");
  }
  return *found;
}

Upserter::Upserter(const Database& database, const TableName& table, const SqlKey& key,
                   const Schema& schema) {
  const std::vector<SqlColumn> columns = database.columns_of(table);
  Database::Names blind;
  for (const SqlKey::Part& part : key.parts) {
    key_.push_back(field_index(schema, part.column));
    const auto column = std::ranges::find(columns, part.column, &SqlColumn::name);
    if (part.is_blind && schema[key_.back()].type == Type::Text && column != columns.end()) {
      blind.push_back(part.column);
      blind_.push_back({key_.back(), part.column,
                        type_declared(column->declared, database.flavour()).drops_last_spaces});
    }
  }
  Database::Names all;
  Database::Names others;
  for (const Field& field : schema) {
    if (std::ranges::count(key_, all.size()) == 0) {
      others.push_back(field.name);
      update_columns_.push_back(all.size());
    }
    all.push_back(field.name);
  }
  const auto insertion = [&database, table, all](std::size_t rows) {
    return database.insert(table, all, rows);
  };
  const std::string clause = key.suits_clause && !lacks_required_column(all, columns)
                                 ? database.upsert_clause(key.columns(), others)
                                 : "";
  if (clause.empty() || !blind.empty()) {
    lookup_.emplace(database, table, key, blind);
    inserts_.emplace(database, insertion);
  }
  if (!clause.empty()) {
    updates_.emplace(database, [=](std::size_t rows) { return insertion(rows) + clause; });
    update_columns_.resize(all.size());
    std::iota(update_columns_.begin(), update_columns_.end(), 0);
  } else if (!others.empty()) {
    updates_.emplace(
        database,
        [update = update_of_one_row(database, table, key, others)](std::size_t /*rows*/) {
          return update;
        },
        1);
    update_columns_.insert(update_columns_.end(), key_.begin(), key_.end());
  }
}

void Upserter::send(const Batch& rows) {
  if (!lookup_) {
    updates_->send(rows);
    return;
  }
  std::vector<bool> is_known(rows.rows());
  for (const KeyLookup::Match& match : lookup_->find(pick_columns(rows, key_))) {
    expect_same_texts(rows, match);
    if (is_known[match.row]) {
      throw Error("more than one of the table's rows has the key of a new row");
    }
    is_known[match.row] = true;
  }
  RowList known;
  RowList unknown;
  for (std::uint32_t row = 0; row < rows.rows(); ++row) {
    (is_known[row] ? known : unknown).push_back(row);
  }
  if (updates_) {
    updates_->send(take(pick_columns(rows, update_columns_), known));
  }
  insert(take(rows, unknown));
}

void Upserter::expect_same_texts(const Batch& rows, const KeyLookup::Match& match) const {
  for (std::size_t i = 0; i < blind_.size(); ++i) {
    std::string_view stored = match.values[i];
    stored = blind_[i].is_padded ? stored.substr(0, stored.find_last_not_of(' ') + 1) : stored;
    if (const std::string_view given = rows[blind_[i].column].text(match.row); given != stored) {
      throw Error(fmt::format("the collation of the column {} takes {} and {} for one key",
                              in_quotes(blind_[i].name), in_quotes(stored), in_quotes(given)),
                  "if they are one, spell them alike; if not, load a table that quern creates");
    }
  }
}

// The database refuses two new keys that it takes for one, but does not say that they differ.
void Upserter::insert(const Batch& rows) {
  try {
    inserts_->send(rows);
  } catch (const Error& error) {
    if (blind_.empty()) {
      throw;
    }
    throw Error(error.marked(),
                fmt::format("if this is about the key: the collation of the column {} takes texts "
                            "for one that differ in case, accents or last spaces",
                            in_quotes(blind_[0].name)));
  }
}

}  // namespace quern::detail
