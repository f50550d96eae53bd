#pragma once

#include "sql/binder.h"

namespace quern::detail {

/// Rows, and the names that a selection from them may use.
struct Relation {
  Plan plan;
  Names names;
};

/// What all queries of one statement share.
struct StatementState {
  Engine& engine;
  Catalog& catalog;
  std::map<const View*, std::optional<Plan>> views = {};  ///< with no plan while it is bound
  std::size_t parameters = 0;
  std::size_t depth = 0;
};

/// Binds queries at one place in a statement.
class QueryBinder final : public Surroundings {
 public:
  QueryBinder(StatementState& state, const Views& views) : state_(state), views_(views) {}

  Plan bind(const Query& query);
  Plan of_view(const View& view);

  ExprPtr outer_column(const Syntax& name) override;
  ExprPtr value_of(const Syntax& subquery, Scope& scope) override;
  bool filter_by(const Syntax& condition, Scope& scope) override;

 private:
  /// The query around a subquery.
  struct Outer {
    Scope& scope;
    Correlation correlation = {};
  };

  /// For a query within one that `parent` binds.
  static QueryBinder within(const QueryBinder& parent, Outer* outer);

  // In query_binder.cpp.
  Plan bind(const Select& select);
  Plan bind(const SetOperation& operation);
  Plan bind(const Values& values);
  std::uint64_t count_of(const Syntax& syntax) const;

  // In from.cpp.
  Relation bind(const From& from);
  Plan named_table(const Syntax& name);
  Relation bind_join(const Syntax& place, const FromJoin& join);
  void compute_beside(const Syntax& on, Relation& left, Relation& right);
  std::vector<ExprPtr> bind_on(const FromJoin& join, Relation& left, Relation& right);

  StatementState& state_;
  const Views& views_;
  const QueryBinder* parent_ = nullptr;
  Outer* outer_ = nullptr;
  std::map<std::pair<const Script*, std::size_t>, ExprPtr> computed_;  // subqueries, by place
  std::map<std::string, Plan> common_tables_;                          // by name, in lower case
};

/// Throws if a plan is past the limits of size. A view or a name of `with` counts for each use.
void expect_modest(const Plan& plan, const Syntax& place);

/// `plan` with its first visible columns called so.
Plan renamed(const Plan& plan, const std::vector<Syntax>& names);

/// The rows of an as-of join, for conditions of both sides' columns.
Plan asof_join_on(const Syntax& place, const Plan& left, const Plan& right, Join::Kind kind,
                  const std::vector<ExprPtr>& conditions);

/// Of plans that have as many visible columns.
Plan combine_sets(const SetOperation& operation, std::vector<Plan> sides);

/// Rows that are known already. With no columns, they are what a select with no from selects from.
Plan constant_rows(Batch rows, Schema schema);

}  // namespace quern::detail
