#pragma once

#include "formats/database/key_lookup.h"

namespace quern::detail {

/// The table's unique key on just the columns `names`, or with none, its only one. Throws if there
/// is no such key.
SqlKey find_key(const Database& database, const TableName& table, const Database::Names& names);

/// Updates the rows that a table has in place, and inserts the others. It never changes a key, nor
/// a column that the new rows lack.
///
/// Where the flavour's upsert clause is sure to do just that, it does it all. Otherwise each key is
/// looked up first: a row that the database matches by a different text is then an error.
class Upserter {
 public:
  /// `schema` names the columns of the rows, which have all of `key` and no key twice.
  Upserter(const Database& database, const TableName& table, const SqlKey& key,
           const Schema& schema);

  /// For rows as `as_sql_values` gives them.
  void send(const Batch& rows);

 private:
  /// A part of the key in which the database may take different texts for one.
  struct BlindPart {
    std::size_t column;
    std::string name;
    bool is_padded;
  };

  void expect_same_texts(const Batch& rows, const KeyLookup::Match& match) const;
  void insert(const Batch& rows);

  std::vector<std::size_t> key_;
  std::vector<BlindPart> blind_;
  std::optional<KeyLookup> lookup_;
  std::optional<RowSender> inserts_;
  std::optional<RowSender> updates_;         // none if there is nothing to set
  std::vector<std::size_t> update_columns_;  // in the order of its `?`
};

}  // namespace quern::detail
