#pragma once

// SQL as it was written. A `place` is a Syntax that only tells where something stands, and its
// text.

#include <variant>

#include "api/bind/block.h"

namespace quern::detail {

using QueryPtr = std::shared_ptr<const Query>;

/// `name = value` or `name = [values]`, with each value as text.
struct NamedOption {
  Syntax name;
  std::vector<std::string> values;
};

/// What a quoted path or `read(...)` names.
struct InputName {
  std::vector<std::string> paths;
  std::vector<NamedOption> options = {};
};

/// A name for a table, and perhaps for its first columns.
struct TableAlias {
  std::string name = {};
  std::vector<Syntax> columns = {};
};

struct From;

struct FromJoin {
  std::shared_ptr<const From> left;
  std::shared_ptr<const From> right;
  Join::Kind kind = Join::Kind::Inner;
  bool is_asof = false;
  bool is_natural = false;
  std::optional<Syntax> on = {};
  std::vector<Syntax> using_names = {};
};

struct From {
  struct Named {};  ///< as its place is

  Syntax place;
  std::variant<Named, InputName, QueryPtr, FromJoin> what;
  TableAlias alias = {};
};

struct Select {
  SelectBlock block;
  std::optional<From> from = {};
  std::optional<Syntax> limit = {};
  std::optional<Syntax> offset = {};
};

struct SetOperation {
  Syntax place;  ///< "union", "intersect" or "except"
  bool keeps_repeats = false;
  std::vector<QueryPtr> sides;
};

struct Values {
  std::vector<std::vector<Syntax>> rows;
};

struct CommonTable {
  Syntax place;
  TableAlias alias;
  QueryPtr query;
};

struct Query {
  Syntax place;
  std::vector<CommonTable> with;
  std::variant<Select, SetOperation, Values> body;
};

struct Statement {
  enum class Kind : std::uint8_t { Select, Explain, Describe, Copy, CreateView, DropView };

  Kind kind = Kind::Select;
  Syntax place = {};  ///< of a view, its name
  QueryPtr query = nullptr;
  TableAlias view = {};
  /// Of a view: "or replace", and "if exists".
  bool is_lenient = false;
  /// Of a copy.
  std::string path = {};
  std::vector<NamedOption> options = {};
};

constexpr std::size_t max_sql_bytes = 4 << 20;
constexpr std::size_t max_tables_in_from = 128;
constexpr std::size_t max_grouping_sets = 1024;

/// Those between semicolons. Throws a usage Error. `name` is marked, and may be empty.
std::vector<Statement> parse_statements(std::string_view text, const std::string& name);

}  // namespace quern::detail
