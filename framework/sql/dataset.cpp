#include "sql/dataset.h"

#include "api/recipe.h"
#include "columns/names.h"
#include "sql/query_binder.h"

namespace quern::detail {
namespace {

/// Opens each input once. When the query is bound again, for wider types, all are open.
class OpenTables final : public Catalog {
 public:
  explicit OpenTables(const TableOpeners& openers)
      : openers_(&openers), names_(openers.table_names) {}

  /// Ends the opening.
  Recipe::Inputs close() {
    openers_ = nullptr;
    return recipes_;
  }

  Plan input(const InputName& name) override {
    Digester key;
    key.add(name.paths);
    for (const NamedOption& option : name.options) {
      key.add(option.name.text).add(option.values);
    }
    return plan_of(key.digest(), [&] { return openers_->input(name); });
  }

  // An exact match wins.
  std::optional<Plan> table(const std::string& name) override {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end()) {
      found = std::ranges::find_if(
          names_, [&](const std::string& own) { return equal_ignoring_case(own, name); });
    }
    return found == names_.end() ? std::nullopt
                                 : std::optional(plan_of(digest_of_bytes(*found),
                                                         [&] { return openers_->table(*found); }));
  }

  std::vector<std::string> table_names() const override { return names_; }

 private:
  Plan plan_of(const Digest& key, const std::function<Dataset()>& open) {
    if (!places_.contains(key)) {
      recipes_.push_back(open().recipe());
      places_[key] = recipes_.size() - 1;
    }
    return recipes_[places_[key]]->plan();
  }

  const TableOpeners* openers_;
  std::vector<std::string> names_;
  Recipe::Inputs recipes_;
  std::map<Digest, std::size_t> places_;
};

std::shared_ptr<const Recipe> recipe_of(Engine& engine, const Plan& constants) {
  return std::make_shared<const Recipe>(engine, constants.as<Read>()->source);
}

}  // namespace

Dataset dataset_of(Engine& engine, const QueryPtr& query, const Views& views,
                   const TableOpeners& openers) {
  const auto tables = std::make_shared<OpenTables>(openers);
  bind_query(engine, *query, views, *tables);  // which finds out what it reads
  Recipe::Inputs inputs = tables->close();
  if (inputs.empty()) {
    inputs.push_back(recipe_of(engine, constant_rows(Batch(1), {})));
  }
  for (const auto& input : inputs) {
    if (&input->engine() != &engine) {
      throw Error::usage("a table belongs to another context than the query");
    }
  }
  return Dataset(
      std::make_shared<const Recipe>(std::move(inputs), [=](Engine& own, const std::vector<Plan>&) {
        return bind_query(own, *query, views, *tables);
      }));
}

void check_view(Engine& engine, const View& view, const Views& views, const TableOpeners& openers) {
  OpenTables tables(openers);
  StatementState state{engine, tables};
  QueryBinder(state, views).of_view(view);
}

Dataset text_rows(Engine& engine, const std::vector<std::string>& names,
                  const std::vector<std::vector<std::string>>& rows) {
  Batch all(rows.size());
  Schema schema;
  for (const std::string& name : names) {
    Column column(Type::Text);
    std::ranges::for_each(rows, [&](const auto& row) { column.append_text(row[schema.size()]); });
    all.add(std::move(column));
    schema.push_back({name, Type::Text});
  }
  return Dataset(recipe_of(engine, constant_rows(all, schema)));
}

}  // namespace quern::detail
