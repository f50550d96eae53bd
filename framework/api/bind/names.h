#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/syntax/syntax.h"
#include "quern/schema.h"

namespace quern::detail {

/// What the columns of some rows are called, and of which tables they are.
class Names {
 public:
  struct Entry {
    std::string table;
    std::string name;
    std::size_t column = 0;
    bool is_hidden = false;
    /// Whether it needs its table's name, as after `using`.
    bool needs_table = false;
  };

  Names() = default;
  explicit Names(const Schema& schema, const std::string& table = {});

  /// The one that a name means, or a call such as `file_name()`. Throws if several fit.
  const Entry* find(const Syntax& syntax) const;
  /// Why there is none for a name. `more` are other names to suggest.
  Error missing(const Syntax& name, const std::vector<std::string>& more = {}) const;
  bool has_table(const std::string& table) const;

  /// `items`, with the visible columns in place of each `*`.
  std::vector<Item> expand_stars(const std::vector<Item>& items) const;

  /// The hidden column that holds the offsets of a column of instants.
  std::optional<std::size_t> offsets_of(std::size_t column) const;

  std::vector<Entry> entries;

 private:
  const Entry* find_name(const Syntax& name) const;
  const Entry* find_offered(const Syntax& call) const;
  void expand_star(const Item& star, std::vector<Item>& out) const;
};

}  // namespace quern::detail
