#include "api/bind/block.h"

#include <fmt/format.h>

#include "api/bind/groups.h"
#include "api/bind/windows.h"
#include "columns/names.h"
#include "columns/offsets.h"
#include "expr/cast.h"
#include "expr/compose.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

class BlockBinder {
 public:
  BlockBinder(Engine& engine, const Plan& rows, const Names& names, const SelectBlock& block,
              Surroundings* around)
      : engine_(engine), block_(block), names_(names), rows_(engine, rows, names, around) {}

  Plan bind() {
    const bool has_keys_first = block_.is_of_steps && !block_.keys.empty();
    std::vector<Item> written = block_.columns;
    std::erase_if(written, [&](const Item& item) {
      return has_keys_first && item.syntax.kind == Syntax::Kind::Star;
    });
    items_ = names_.expand_stars(written);
    if (block_.where) {
      rows_.offer_aliases(block_.is_of_steps ? no_items_ : items_);
      rows_.keep_where(*block_.where);
    }
    if (is_grouped(engine_, block_)) {
      scope_ = &groups_.emplace(rows_, bind_groups(rows_, block_, items_));
    }
    if (has_keys_first) {
      put_keys_first();
    }
    scope_->offer_aliases(items_);
    if (block_.having) {
      scope_->keep_where(*block_.having);
    }
    WindowBinder windows(*scope_, block_);
    select();
    const std::vector<Key> order = bind_keys(without_input_order(block_.order));
    const std::vector<Key> distinct_on = bind_keys(block_.distinct_on);
    windows.finish();
    if (block_.qualify) {
      refuse_hidden_columns_in_calls(*block_.qualify);
      scope_->keep_where(*block_.qualify,
                         block_.is_of_steps ? Scope::Prefer::Alias : Scope::Prefer::Column);
    }
    if (!distinct_on.empty()) {
      keep_first_of_each(distinct_on, order);
    }
    return ordered(order);
  }

 private:
  struct Key {
    ExprPtr value;
    Item item;
  };

  // A column that only repeats a key is left out.
  void put_keys_first() {
    std::vector<Item> all = names_.expand_stars(block_.keys);
    const std::size_t keys = all.size();
    for (std::size_t i = 0; i < keys; ++i) {
      all[i].alias = scope_->rows().schema()[i].name;
    }
    const auto is_of_many = [this](const Syntax& part) { return is_of_many_rows(part); };
    scope_->offer_aliases(items_);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      const bool may_repeat =
          !any_part(item.syntax, is_of_many) &&
          (item.alias.empty() ||
           std::ranges::count(std::span(all).first(keys), item.alias, &Item::alias) != 0);
      const ExprPtr value = may_repeat ? scope_->bind_selected(i) : nullptr;
      if (!value || value->kind != Expr::Kind::Column || value->column >= keys ||
          (!item.alias.empty() && item.alias != all[value->column].alias)) {
        all.push_back(item);
      }
    }
    items_ = std::move(all);
  }

  // Hidden columns follow: the offsets of instants, and with a `*` those that the Source offers.
  void select() {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      selected_.values.push_back(scope_->bind_selected(i));
      selected_.schema.push_back(selected_.values.back()->field(scope_->name_of(items_[i])));
    }
    if (groups_ || block_.is_distinct) {
      return;
    }
    const auto carry = [this](std::size_t column, Field field) {
      selected_.values.push_back(rows_.rows().column(column));
      selected_.schema.push_back(std::move(field));
    };
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Expr& value = *selected_.values[i];
      const bool is_instant = value.kind == Expr::Kind::Column && value.type == Type::Instant;
      if (const auto offsets = is_instant ? names_.offsets_of(value.column) : std::nullopt) {
        carry(*offsets, offsets_field(selected_.schema[i].name));
      }
    }
    const bool has_star = std::ranges::any_of(
        block_.columns, [](const Item& item) { return item.syntax.kind == Syntax::Kind::Star; });
    for (const Names::Entry& entry : names_.entries) {
      if (const Field& field = rows_.rows().schema()[entry.column];
          has_star && entry.is_hidden && !is_offsets(field)) {
        carry(entry.column, field);
      }
    }
  }

  bool is_of_many_rows(const Syntax& syntax) const {
    return engine_.is_aggregate(syntax) || engine_.is_series_function(syntax);
  }

  // Outside aggregates and series functions.
  bool has_only_aliases(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Name
               ? scope_->find_alias(syntax).has_value()
               : is_of_many_rows(syntax) ||
                     std::ranges::all_of(syntax.arguments, [this](const Syntax& part) {
                       return has_only_aliases(part);
                     });
  }

  // Among steps, a value whose names are the input's must have none that the selection gives anew.
  void refuse_hidden_columns(const Syntax& value) {
    if (groups_ || !block_.is_of_steps ||
        std::ranges::count(selected_.schema, value.written(), &Field::name) != 0) {
      return;
    }
    any_part(value, [&](const Syntax& name) {
      const auto alias = name.kind == Syntax::Kind::Name ? scope_->find_alias(name) : std::nullopt;
      const ExprPtr column =
          alias && !items_[*alias].alias.empty() ? rows_.own_column(name) : nullptr;
      if (column && column->digest != selected_.values[*alias]->digest) {
        throw name.point_at(
            Error(in_quotes(items_[*alias].alias) + " is a name that " + setting("select") +
                      " gives, but this value also needs columns that it leaves out",
                  "select the value under a name of its own"));
      }
      return false;
    });
  }

  void refuse_hidden_columns_in_calls(const Syntax& syntax) {
    any_part(syntax, [this](const Syntax& part) {
      if (block_.series && is_of_many_rows(part)) {
        refuse_hidden_columns(part);
      }
      return false;
    });
  }

  // Among steps, a key's names are all the selection's or all the input's.
  Scope::Prefer preference_in(const Syntax& key) {
    const bool prefers_aliases =
        key.kind == Syntax::Kind::Name || (block_.is_of_steps && has_only_aliases(key));
    prefers_aliases ? refuse_hidden_columns_in_calls(key) : refuse_hidden_columns(key);
    return prefers_aliases ? Scope::Prefer::Alias : Scope::Prefer::Column;
  }

  std::vector<Key> bind_keys(const std::vector<Item>& keys) {
    std::vector<Key> bound;
    for (const Item& key : keys) {
      if (key.syntax.kind == Syntax::Kind::Star) {
        for (std::size_t i = 0; i < items_.size(); ++i) {
          bound.push_back({selected_.values[i], key});
        }
      } else if (const auto place = place_among(key.syntax, items_.size())) {
        bound.push_back({selected_.values[*place], key});
      } else {
        bound.push_back({scope_->bind_key(key.syntax, preference_in(key.syntax)), key});
      }
    }
    return bound;
  }

  void keep_first_of_each(const std::vector<Key>& keys, const std::vector<Key>& order) {
    GrowingRows& rows = scope_->rows();
    SeriesOrder series;
    for (const Key& key : keys) {
      series.keys.push_back({rows.column_for(key.value)});
    }
    for (const Key& key : order) {
      series.along.push_back(
          {rows.column_for(for_ordering(key.value)), key.item.descending, key.item.nulls_first});
    }
    const ExprPtr number = rows.add_along(series, row_numbers(), "row_number()");
    rows.go_on_with(filter(rows.plan(), applied("=", {number, int_constant(1)})));
  }

  void expect_selected(const Key& key) const {
    rewrite(key.value, [&](const ExprPtr& part) {
      const bool is_selected =
          std::ranges::count(selected_.values, part->digest, &Expr::digest) != 0;
      if (!is_selected && part->kind == Expr::Kind::Column) {
        throw key.item.syntax.point_at(Error("with distinct, rows are ordered by what is selected",
                                             "select this too, or write distinct on (...)"));
      }
      return is_selected ? part : nullptr;
    });
  }

  // Keys that are not selected are computed with the selection, and go at the end.
  Plan ordered(const std::vector<Key>& order) {
    Selected all = selected_;
    SortKeys keys;
    for (const Key& key : order) {
      if (block_.is_distinct) {
        expect_selected(key);
      }
      const ExprPtr value = for_ordering(key.value);
      const auto column = static_cast<std::size_t>(
          std::ranges::find(all.values, value->digest, &Expr::digest) - all.values.begin());
      if (column == all.values.size()) {
        all.values.push_back(value);
        all.schema.push_back({value->text, value->type, true});
      }
      keys.push_back({column, key.item.descending, key.item.nulls_first});
    }
    Plan rows = project(scope_->rows().plan(), std::move(all));
    rows = block_.is_distinct ? distinct_rows(std::move(rows)) : rows;
    return keys.empty()
               ? rows
               : first_columns(passing(rows, Sort{std::move(keys)}), selected_.values.size());
  }

  Engine& engine_;
  const SelectBlock& block_;
  const Names& names_;
  const std::vector<Item> no_items_;
  std::vector<Item> items_;
  Scope rows_;
  std::optional<Scope> groups_;
  Scope* scope_ = &rows_;
  Selected selected_;
};

}  // namespace

Plan bind_block(Engine& engine, const Plan& rows, const Names& names, const SelectBlock& block,
                Surroundings* around) {
  return BlockBinder(engine, rows, names, block, around).bind();
}

}  // namespace quern::detail
