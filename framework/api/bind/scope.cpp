#include "api/bind/scope.h"

#include <fmt/format.h>

#include <utility>

#include "columns/names.h"
#include "expr/cast.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

/// Above the numbers of all parameters of subqueries.
constexpr std::size_t first_stand_in = std::size_t{1} << 40;
constexpr std::size_t max_bound_height = 4 * max_expression_depth;

void add_conjuncts(const Syntax& condition, std::vector<const Syntax*>& out) {
  if (!condition.is_call("and")) {
    out.push_back(&condition);
  }
  for (std::size_t i = 0; condition.is_call("and") && i < condition.arguments.size(); ++i) {
    add_conjuncts(condition.arguments[i], out);
  }
}

Error nested_too_deeply(const Syntax& syntax) {
  return syntax.point_at(Error(fmt::format(
      "with the values that its names stand for, this is nested deeper than the limit of {}",
      max_bound_height)));
}

/// Gives a variable another value while it lives.
template <class T>
class Meanwhile {
 public:
  Meanwhile(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  Meanwhile(const Meanwhile&) = delete;
  Meanwhile& operator=(const Meanwhile&) = delete;
  ~Meanwhile() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

}  // namespace

Scope::Scope(Engine& engine, const Plan& rows, const Names& names, Surroundings* around)
    : engine_(engine),
      names_(names),
      around_(around),
      input_(rows.schema()),
      plain_rows_(rows),
      rows_(rows),
      binder_{no_columns_, engine.functions(),
              [this](const Syntax& part) { return intercept(part); }, engine.function_names()} {}

Scope::Scope(const Scope& rows, BoundGroups groups)
    : Scope(rows.engine_, groups.plan, rows.names_, rows.around_) {
  input_ = rows.input_;
  known_ = std::move(groups.results);
  is_of_groups_ = true;
  written_keys_ = std::move(groups.written_keys);
  is_in_key_.resize(rows.rows_.schema().size());
  mark_columns(groups.keys, is_in_key_);
  for (const ExprPtr& key : groups.keys) {
    keys_.push_back(rewrite(key, [](const ExprPtr& part) {
      return part->kind == Expr::Kind::Column
                 ? parameter_expr(part->field(part->text), first_stand_in + part->column)
                 : nullptr;
    }));
  }
}

ExprPtr Scope::bind(const Syntax& syntax, Prefer prefer) {
  const Meanwhile preferring(prefer_, prefer);
  const ExprPtr value = binder_.bind(syntax);
  if (value->height > max_bound_height && syntax.source->is_sql &&
      syntax.depth < value->height / 4) {
    throw nested_too_deeply(syntax);
  }
  return in_groups(value);
}

ExprPtr Scope::bind_key(const Syntax& syntax, Prefer prefer) {
  if (syntax.kind == Syntax::Kind::Number || syntax.kind == Syntax::Kind::Text) {
    throw syntax.point_at(Error("this key is a constant, not a column",
                                "name the column; an odd name goes in double quotes"));
  }
  return bind(syntax, prefer);
}

Call Scope::call(const Syntax& syntax) {
  return call_of(syntax, [this](const Syntax& part) { return bind(part); });
}

ExprPtr Scope::own_column(const Syntax& name) {
  const Names::Entry* entry = names_.find(name);
  if (entry == nullptr && !name.table.empty() && names_.has_table(name.table)) {
    throw names_.missing(name);
  }
  return entry != nullptr ? in_groups(column_of_rows(name, entry->column)) : nullptr;
}

ExprPtr Scope::column_of_rows(const Syntax& syntax, std::size_t column) {
  if (!is_of_groups_) {
    return column_expr(input_, column);
  }
  uses_.insert_or_assign(column, syntax);
  return parameter_expr(input_[column], first_stand_in + column);
}

// A key's alias may hide a column, as in "year(date) as date", but not from the key itself.
ExprPtr Scope::written_key(const Syntax& syntax) const {
  for (std::size_t i = 0; i < written_keys_.size(); ++i) {
    const Syntax& key = written_keys_[i].syntax;
    if (same_syntax(syntax, key) && (!keys_[i]->constant || syntax.mark == key.mark)) {
      return rows_.column(i);
    }
  }
  if (syntax.kind != Syntax::Kind::Name || syntax.source->is_sql || syntax.column) {
    return nullptr;
  }
  const auto key =
      find_field({rows_.schema().begin(), rows_.schema().begin() + std::ssize(keys_)}, syntax.text);
  return key ? rows_.column(*key) : nullptr;
}

ExprPtr Scope::in_groups(const ExprPtr& value) {
  return !is_of_groups_ ? value : rewrite(value, [this](const ExprPtr& part) -> ExprPtr {
    if (!part->has_parameter) {
      return part;
    }
    if (const auto key = std::ranges::find(keys_, part->digest, &Expr::digest);
        key != keys_.end()) {
      const ExprPtr column = rows_.column(static_cast<std::size_t>(key - keys_.begin()));
      return part->meant == Type::Null ? as_plain_text(column) : column;
    }
    if (part->kind == Expr::Kind::Parameter && part->column >= first_stand_in) {
      const Syntax& name = uses_.at(part->column - first_stand_in);
      throw name.point_at(
          Error(in_quotes(part->text) + " is neither a key of the grouping nor inside an aggregate",
                fmt::format("group by it, or use an aggregate such as first({})",
                            printable(name.column ? name.text : name.written()))));
    }
    return nullptr;
  });
}

ExprPtr Scope::intercept(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::Name) {
    return bind_name(syntax);
  }
  if (ExprPtr key = is_of_groups_ ? written_key(syntax) : nullptr) {
    return key;
  }
  if (syntax.kind == Syntax::Kind::Subquery) {
    return around_ != nullptr ? around_->value_of(syntax, *this) : nullptr;
  }
  if (const Names::Entry* offered = names_.find(syntax)) {
    return column_of_rows(syntax, offered->column);
  }
  const bool is_of_many = engine_.is_aggregate(syntax) || engine_.is_series_function(syntax);
  if (!is_of_many && !syntax.is_call("grouping")) {
    return nullptr;
  }
  if (const auto known = known_.find(place_of_call(syntax)); known != known_.end()) {
    return known->second;
  }
  if (const ExprPtr value = bind_window && is_of_many ? bind_window(syntax) : nullptr) {
    return known_[place_of_call(syntax)] = value;
  }
  return engine_.row_binder(is_of_groups_ ? no_columns_ : input_).intercept(syntax);
}

ExprPtr Scope::bind_name(const Syntax& name) {
  if (const auto alias = prefer_ == Prefer::Alias ? find_alias(name) : std::nullopt) {
    // A column that is spelt exactly so comes before a value that is not, but for SQL's bare names.
    if (aliases_[*alias].name == name.text ||
        (name.source->is_sql && !name.written().starts_with('"')) ||
        std::ranges::count(names_.entries, name.text, &Names::Entry::name) == 0) {
      return bind_selected(*alias);
    }
  }
  if (ExprPtr key = is_of_groups_ ? written_key(name) : nullptr) {
    return key;
  }
  if (name.column) {
    return column_of_rows(name, *name.column);
  }
  const Names::Entry* entry = names_.find(name);
  if (entry != nullptr && (!is_of_groups_ || is_in_key_[entry->column] || !find_alias(name))) {
    return column_of_rows(name, entry->column);
  }
  const bool may_be_outer = entry == nullptr && around_ != nullptr &&
                            (name.table.empty() || !names_.has_table(name.table));
  if (ExprPtr outer = may_be_outer ? around_->outer_column(name) : nullptr) {
    return outer;
  }
  if (const auto alias = find_alias(name)) {
    return bind_selected(*alias);
  }
  if (equal_ignoring_case(name.written(), "current_date")) {
    Call today(name, {});
    return engine_.functions().at("today")(today);
  }
  if (equal_ignoring_case(name.written(), "current_timestamp")) {
    throw name.point_at(Error("quern's SQL lacks current_timestamp", "today() is the date"));
  }
  std::vector<std::string> aliases;
  for (const Alias& alias : std::span(aliases_).first(usable_aliases_)) {
    aliases.push_back(alias.name);
  }
  throw names_.missing(name, aliases);
}

std::string Scope::name_of(const Item& item) const {
  if (!item.alias.empty() || item.syntax.kind != Syntax::Kind::Name) {
    return item.alias.empty() ? item.syntax.written() : item.alias;
  }
  const Names::Entry* entry = item.syntax.column ? nullptr : names_.find(item.syntax);
  return entry != nullptr ? entry->name : item.syntax.text;
}

void Scope::offer_aliases(const std::vector<Item>& items) {
  aliases_.clear();
  for (const Item& item : items) {
    aliases_.push_back({name_of(item), &item.syntax});
  }
  usable_aliases_ = aliases_.size();
}

ExprPtr Scope::bind_selected(std::size_t index) {
  Alias& alias = aliases_[index];
  if (!alias.value) {
    const Meanwhile earlier(usable_aliases_, index);
    const Meanwhile deeper(depth_, depth_ + alias.syntax->depth);
    if (depth_ > max_bound_height) {
      throw nested_too_deeply(*alias.syntax);
    }
    alias.value = bind(*alias.syntax);
    return alias.value;
  }
  return shared(alias.value);
}

std::optional<std::size_t> Scope::find_alias(const Syntax& name) {
  std::optional<std::size_t> found;
  for (const bool is_exact : {true, false}) {
    for (std::size_t i = 0; i < usable_aliases_ && name.table.empty() && !name.column; ++i) {
      if (is_exact ? aliases_[i].name != name.text
                   : !equal_ignoring_case(aliases_[i].name, name.text)) {
        continue;
      }
      if (found && bind_selected(*found)->digest != bind_selected(i)->digest) {
        throw name.point_at(Error(fmt::format("{} could be column {} or column {}",
                                              in_quotes(name.text), *found + 1, i + 1),
                                  "give them names that differ"));
      }
      found = found.value_or(i);
    }
    if (found) {
      break;
    }
  }
  return found;
}

// Among groups, a name that cannot be the column may be the selected value, as after
// "year(date) as date".
ExprPtr Scope::bind_condition(const Syntax& condition, Prefer prefer) {
  try {
    return as_condition(condition, bind(condition, prefer));
  } catch (const Error&) {
    const auto is_alias = [this](const Syntax& part) {
      return part.kind == Syntax::Kind::Name && find_alias(part);
    };
    if (!is_of_groups_ || prefer == Prefer::Alias || !any_part(condition, is_alias)) {
      throw;
    }
    return as_condition(condition, bind(condition, Prefer::Alias));
  }
}

// Conditions with subqueries come last, so that those see few rows.
void Scope::keep_where(const Syntax& condition, Prefer prefer) {
  const auto keep = [&](std::vector<ExprPtr> conditions) {
    const bool is_plain = rows_.plan().is(plain_rows_);
    rows_.go_on_with(passing(rows_.plan(), Filter{std::move(conditions)}));
    plain_rows_ = is_plain ? rows_.plan() : plain_rows_;
  };
  std::vector<const Syntax*> parts;
  add_conjuncts(condition, parts);
  const auto later = std::stable_partition(parts.begin(), parts.end(), [](const Syntax* part) {
    return !any_part(*part, [](const Syntax& each) { return each.kind == Syntax::Kind::Subquery; });
  });
  std::vector<ExprPtr> plain;
  for (auto part = parts.begin(); part != later; ++part) {
    std::ranges::move(conjuncts(bind_condition(**part, prefer)), std::back_inserter(plain));
  }
  if (!plain.empty()) {
    keep(std::move(plain));
  }
  for (auto part = later; part != parts.end(); ++part) {
    if (around_ == nullptr || !around_->filter_by(**part, *this)) {
      keep(conjuncts(as_condition(**part, bind(**part, prefer))));
    }
  }
}

}  // namespace quern::detail
