#pragma once

#include <functional>
#include <map>
#include <memory>

#include "api/bind/growing_rows.h"
#include "api/bind/names.h"
#include "exec/engine.h"

namespace quern::detail {

class Scope;

/// What SQL has around a selection: outer queries, and the means to bind inner ones.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// The parameter that stands for a column of an outer query; a null pointer if none has it.
  virtual ExprPtr outer_column(const Syntax& name) = 0;
  /// Adds to the scope's rows what it takes to compute a subquery, and returns its value.
  virtual ExprPtr value_of(const Syntax& subquery, Scope& scope) = 0;
  /// Keeps the scope's rows for which `condition` is true, if a join alone can do that.
  virtual bool filter_by(const Syntax& condition, Scope& scope) = 0;
};

/// A grouping whose keys and aggregates are bound.
struct BoundGroups {
  Plan plan;
  std::vector<ExprPtr> keys;  ///< of the rows before it
  std::vector<Item> written_keys;
  /// The columns of the aggregates and of the calls of `grouping`, by the calls' places.
  std::map<std::pair<const Script*, std::size_t>, ExprPtr> results;
};

/// Binds expressions to some rows, or to their groups.
class Scope {
 public:
  /// Which a name means if both a column and a selected value have it.
  enum class Prefer : std::uint8_t { Column, Alias };

  /// The names and the surroundings, which may be a null pointer, must outlive it.
  Scope(Engine& engine, const Plan& rows, const Names& names, Surroundings* around);
  /// Of the groups of `rows`.
  Scope(const Scope& rows, BoundGroups groups);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() = default;

  Engine& engine() const { return engine_; }
  const Names& names() const { return names_; }
  Surroundings* around() const { return around_; }
  GrowingRows& rows() { return rows_; }
  /// Its rows, or more, before anything was added to them.
  const Plan& plain_rows() const { return plain_rows_; }

  ExprPtr bind(const Syntax& syntax, Prefer prefer = Prefer::Column);
  /// A key to group, order or form series by. A constant is refused, as it would change nothing.
  ExprPtr bind_key(const Syntax& syntax, Prefer prefer = Prefer::Column);
  Call call(const Syntax& syntax);
  /// Of its own rows; a null pointer if they have no such column.
  ExprPtr own_column(const Syntax& name);

  void keep_where(const Syntax& condition, Prefer prefer = Prefer::Column);

  /// Its alias, the column's own name, or else what was written.
  std::string name_of(const Item& item) const;

  /// Lets names stand for selected values. The items must outlive it.
  void offer_aliases(const std::vector<Item>& items);
  /// In it, a name may stand for one of the values before it.
  ExprPtr bind_selected(std::size_t index);
  /// The value that has this name. Throws if several do that differ.
  std::optional<std::size_t> find_alias(const Syntax& name);

  /// Binds the calls that run along windows; it gives a null pointer for others. Until it is set,
  /// they are mistakes.
  std::function<ExprPtr(const Syntax&)> bind_window;

 private:
  struct Alias {
    std::string name;
    const Syntax* syntax;
    ExprPtr value = nullptr;
  };

  ExprPtr intercept(const Syntax& syntax);
  ExprPtr bind_name(const Syntax& name);
  ExprPtr bind_condition(const Syntax& condition, Prefer prefer);
  ExprPtr column_of_rows(const Syntax& syntax, std::size_t column);
  ExprPtr written_key(const Syntax& syntax) const;
  ExprPtr in_groups(const ExprPtr& value);

  Engine& engine_;
  const Names& names_;
  Surroundings* around_;
  Schema input_;  // of the rows that the names are of
  Plan plain_rows_;
  GrowingRows rows_;
  Schema no_columns_;
  Binder binder_;
  Prefer prefer_ = Prefer::Column;
  std::vector<Alias> aliases_;
  std::size_t usable_aliases_ = 0;
  std::size_t depth_ = 0;
  std::map<std::pair<const Script*, std::size_t>, ExprPtr> known_;  // calls over many rows

  // Among groups, a parameter stands in for a column of the rows until it proves part of a key.
  bool is_of_groups_ = false;
  std::vector<ExprPtr> keys_;
  std::vector<Item> written_keys_;
  std::vector<bool> is_in_key_;
  std::map<std::size_t, Syntax> uses_;  // the latest of each column
};

inline std::pair<const Script*, std::size_t> place_of_call(const Syntax& call) {
  return {call.source.get(), call.mark};
}

}  // namespace quern::detail
