// `having` and `order_by` may need values that the selection lacks. Those are selected too, as
// hidden columns that go at the end.

#include "quern/query.h"

#include <algorithm>

#include "api/bind_steps.h"
#include "api/recipe.h"
#include "columns/names.h"

namespace quern {
namespace detail {
namespace {

template <class Work>
auto in_clause(const char* name, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.at(Setting{name});
  }
}

struct ParsedClauses {
  explicit ParsedClauses(const Clauses& clauses)
      : group_by(in_clause("group_by", [&] { return parse_over(clauses.group_by, {}).keys; })),
        over{in_clause("over", [&] { return parse_over(clauses.over, {}).keys; }),
             in_clause("along", [&] { return parse_over({}, clauses.along).along; })},
        select(in_clause("select", [&] { return parse_columns(clauses.select); })),
        order_by(in_clause("order_by", [&] { return parse_over({}, clauses.order_by).along; })) {
    if (!clauses.having.empty()) {
      having = in_clause("having", [&] { return parse_expression(clauses.having); });
    }
    if (!group_by.empty() && !over.keys.empty()) {
      throw Error::usage(setting("over") + " and " + setting("group_by") + " exclude each other");
    }
  }

  std::vector<Item> group_by;
  Over over;
  std::vector<Item> select;
  std::vector<Item> order_by;
  std::optional<Syntax> having;
};

class QueryBinder {
 public:
  QueryBinder(Engine& engine, Plan input, ParsedClauses clauses)
      : engine_(engine),
        input_(std::move(input)),
        clauses_(std::move(clauses)),
        shape_(find_shape()) {}

  Plan bind() {
    check_keys();
    if (shape_ != Shape::Series) {
      input_ = in_clause("along", [&] { return bind_order(engine_, input_, clauses_.over.along); });
    }
    const Plan selected = in_clause("select", [&] { return selection(); });
    output_ = selected.schema();
    width_ = static_cast<std::size_t>(std::ranges::count(output_, false, &Field::hidden));
    Plan rows = !clauses_.having ? selected : in_clause("having", [&] {
      hide_parts(*clauses_.having);
      return filtered();
    });
    if (!clauses_.order_by.empty()) {
      rows = in_clause("order_by", [&] {
        for (Item& key : clauses_.order_by) {
          hide_key(key.syntax);
        }
        return bind_order(engine_, filtered(), clauses_.order_by);
      });
    }
    return hidden_ == 0 ? rows : without_hidden(std::move(rows));
  }

 private:
  enum class Shape : std::uint8_t { Rows, Groups, Series };

  // With an order but no keys, all rows are one series, unless only aggregates use them.
  Shape find_shape() const {
    if (!clauses_.group_by.empty() || !clauses_.over.keys.empty()) {
      return clauses_.group_by.empty() ? Shape::Series : Shape::Groups;
    }
    const bool is_aggregated = has_aggregate(engine_, clauses_.select);
    const auto needs_series = [&](const Item& item) {
      return any_part(item.syntax,
                      [&](const Syntax& part) { return engine_.is_series_function(part); }) ||
             (is_aggregated && uses_rows(item.syntax));
    };
    if (!clauses_.over.along.empty() && std::ranges::any_of(clauses_.select, needs_series)) {
      return Shape::Series;
    }
    return is_aggregated ? Shape::Groups : Shape::Rows;
  }

  // Outside aggregates.
  bool uses_rows(const Syntax& syntax) const {
    return syntax.kind == Syntax::Kind::Name || syntax.kind == Syntax::Kind::Star ||
           is_offered(syntax, input_.schema()) ||
           (!engine_.is_aggregate(syntax) &&
            std::ranges::any_of(syntax.arguments,
                                [this](const Syntax& part) { return uses_rows(part); }));
  }

  static bool is_offered(const Syntax& syntax, const Schema& schema) {
    return syntax.kind == Syntax::Kind::Call && offered_column(syntax, schema).has_value();
  }

  bool is_over_many_rows(const Syntax& syntax) const {
    return engine_.is_aggregate(syntax) || engine_.is_series_function(syntax);
  }

  // Each under its own clause, before the selection binds them all.
  void check_keys() const {
    const Binder binder = engine_.row_binder(input_.schema());
    const auto check = [&](const std::vector<Item>& keys) {
      for (const Item& key : keys) {
        bind_key(binder, key.syntax);
      }
    };
    in_clause("along", [&] { check(without_input_order(clauses_.over.along)); });
    in_clause("over", [&] { check(clauses_.over.keys); });
    in_clause("group_by", [&] { bind_grouping(engine_, input_.schema(), clauses_.group_by, {}); });
  }

  Plan selection() const {
    switch (shape_) {
      case Shape::Groups: return bind_groups(engine_, input_, clauses_.group_by, clauses_.select);
      case Shape::Series: return bind_series(engine_, input_, clauses_.over, clauses_.select);
      default:
        return project(input_,
                       bind_selection(engine_.row_binder(input_.schema()), clauses_.select));
    }
  }

  Plan filtered() const {
    Plan rows = selection();
    if (hidden_ != 0) {
      Selected all = all_columns(rows.schema());
      for (Field& field : std::span(all.schema).subspan(width_, hidden_)) {
        field.hidden = true;
      }
      rows = project(std::move(rows), std::move(all));
    }
    return clauses_.having
               ? filter(rows, engine_.row_binder(rows.schema()).bind_condition(*clauses_.having))
               : rows;
  }

  // In a hidden value a name is the input's, so it must not be one that the selection gives too.
  void refuse_aliases(const Syntax& value) const {
    if (shape_ == Shape::Groups ||
        std::ranges::count(output_, value.written(), &Field::name) != 0) {
      return;
    }
    for (const Item& item : clauses_.select) {
      const auto is_its_name = [&](const Syntax& part) {
        return part.kind == Syntax::Kind::Name && equal_ignoring_case(part.text, item.alias);
      };
      if (!item.alias.empty() && !is_its_name(item.syntax) &&
          find_field(input_.schema(), item.alias) && any_part(value, is_its_name)) {
        throw Error(in_quotes(item.alias) + " is a name that " + setting("select") +
                        " gives, but this value also needs columns that it leaves out",
                    "select the value under a name of its own");
      }
    }
  }

  // Has `syntax` selected, and leaves the name of that column in its place.
  void hide(Syntax& syntax) {
    refuse_aliases(syntax);
    const std::string name = syntax.written();
    const bool is_taken = std::ranges::any_of(
        output_, [&](const Field& field) { return equal_ignoring_case(field.name, name); });
    clauses_.select.push_back({syntax, is_taken ? name + " again" : name});
    syntax.kind = Syntax::Kind::Name;
    syntax.text = clauses_.select.back().alias;
    syntax.arguments.clear();
    syntax.column = width_ + hidden_++;
  }

  // A name that only the input spells exactly so is the input's.
  bool is_output_name(const std::string& name) const {
    return std::ranges::count(output_, name, &Field::name) != 0 ||
           (std::ranges::count(input_.schema(), name, &Field::name) == 0 &&
            find_field(output_, name));
  }

  // Whether a name outside aggregates and series functions is, or is not, a selected column's.
  bool has_name(const Syntax& syntax, bool is_of_output) const {
    if (syntax.kind == Syntax::Kind::Name) {
      return is_output_name(syntax.text) == is_of_output;
    }
    if (is_offered(syntax, input_.schema())) {
      return is_offered(syntax, output_) == is_of_output;
    }
    return !is_over_many_rows(syntax) &&
           std::ranges::any_of(syntax.arguments,
                               [&](const Syntax& part) { return has_name(part, is_of_output); });
  }

  // Those are aggregates, series functions, and what a grouping's keys compute.
  void hide_parts(Syntax& syntax) {
    const bool is_of_keys =
        shape_ == Shape::Groups && has_name(syntax, false) && !has_name(syntax, true);
    if (shape_ != Shape::Rows && (is_over_many_rows(syntax) || is_of_keys)) {
      hide(syntax);
    } else {
      std::ranges::for_each(syntax.arguments, [this](Syntax& part) { hide_parts(part); });
    }
  }

  void hide_key(Syntax& key) { has_name(key, false) ? hide(key) : hide_parts(key); }

  Engine& engine_;
  Plan input_;
  ParsedClauses clauses_;
  Shape shape_;
  Schema output_;          // of the selection as it was written
  std::size_t width_ = 0;  // its visible columns
  std::size_t hidden_ = 0;
};

}  // namespace
}  // namespace detail

Dataset query(const Dataset& rows, const Clauses& clauses) {
  const Dataset kept = clauses.where.empty()
                           ? rows
                           : detail::in_clause("where", [&] { return rows.where(clauses.where); });
  const Dataset result = then(
      kept, [parsed = detail::ParsedClauses(clauses)](detail::Engine& engine, detail::Plan input) {
        return detail::QueryBinder(engine, std::move(input), parsed).bind();
      });
  return clauses.limit ? result.limit(*clauses.limit) : result;
}

}  // namespace quern
