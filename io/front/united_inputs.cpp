#include "front/united_inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/recipe.h"
#include "columns/offsets.h"
#include "columns/rows.h"
#include "common/column_names.h"
#include "expr/conversion.h"
#include "kernels/parse_value.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

std::vector<std::optional<std::uint32_t>> places_in(const Schema& wanted, const Schema& among) {
  const auto names = [](const Schema& schema) {
    std::vector<std::string> all;
    for (const Field& field : schema) {
      all.push_back((field.hidden ? "-" : "+") + field.name);
    }
    return all;
  };
  return match_names(names(wanted), names(among));
}

// What text stands for, unless it would lose by that.
Type meaning_of(const Field& field) {
  return field.meant != Type::Null && !field.keeps_spelling ? field.meant : field.type;
}

// Where they do not go together, the earlier stays.
void widen(Field& field, const Field& other) {
  if (field.type == other.type) {
    field.bits = std::max(field.bits, other.bits);
    field.meant = field.meant != Type::Null ? field.meant : other.meant;
    field.keeps_spelling = field.keeps_spelling || other.keeps_spelling;
  } else if (field.type == Type::Null ||
             (meaning_of(field) == Type::Int64 && meaning_of(other) == Type::Text)) {
    field = {field.name, other.type, field.hidden, other.bits, other.meant, other.keeps_spelling};
  } else if (const Type both = widest(meaning_of(field), meaning_of(other));
             other.type != Type::Null && both != Type::Text) {
    field = {field.name, both, field.hidden};
  }
}

Schema all_fields(const std::vector<Plan>& inputs) {
  Schema all;
  for (const Plan& input : inputs) {
    const auto places = places_in(input.schema(), all);
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (const std::optional<std::uint32_t> place = places[i]) {
        widen(all[*place], input.schema()[i]);
      } else {
        all.push_back(input.schema()[i]);
      }
    }
  }
  std::ranges::stable_sort(all, {}, &Field::hidden);
  return all;
}

ExprPtr unusable(const Field& field, std::string cause, std::string hint) {
  const Fault fault{.cause = std::move(cause), .hint = std::move(hint), .is_doubt = true};
  return call_expr(fault.cause, field.type, field.name, {},
                   [fault, type = field.type](const Batch& in, Faults& faults) {
                     for (std::uint32_t row = 0; row < std::max<std::size_t>(in.rows(), 1); ++row) {
                       faults.emplace_back(fault).row = row;
                     }
                     return null_column(type, in.rows());
                   });
}

ExprPtr absent_column(const Field& field, const std::string& input, bool may_lack) {
  if (is_offsets(field)) {
    return int_constant(0);
  }
  if (field.hidden) {
    return unusable(field, fmt::format("the rows of {} have no {}", input, field.name), "");
  }
  return may_lack ? null_constant(field.type)
                  : unusable(field,
                             fmt::format("{} lacks the column {}, which other inputs have", input,
                                         in_quotes(field.name)),
                             "to fill it with nulls, add " + switch_setting("union", true));
}

ExprPtr as_field(const Field& field, const Schema& schema, std::size_t column,
                 const std::string& input) {
  const Field& own = schema[column];
  const bool fits = own.type == field.type ||
                    (field.type == Type::Text ? own.type == Type::Int64 || own.type == Type::Null
                                              : widest(meaning_of(own), field.type) == field.type);
  const ExprPtr value =
      fits ? converted(column_expr(schema, column), field.type, field.name) : nullptr;
  return value ? value
               : unusable(field,
                          fmt::format("the column {} is of type {} in {}, and {} in another input",
                                      in_quotes(field.name), type_name(own.type), input,
                                      type_name(field.type)),
                          "choose one with " + data_setting("type", field.name + "=TYPE"));
}

}  // namespace

std::vector<std::string> text_columns(const std::vector<NamedRows>& inputs) {
  std::vector<std::string> names;
  for (const NamedRows& input : inputs) {
    for (const Field& field : input.rows.schema()) {
      names.resize(names.size() + (meaning_of(field) == Type::Text ? 1 : 0), field.name);
    }
  }
  return names;
}

Dataset unite(const std::vector<NamedRows>& inputs, bool may_lack) {
  Recipe::Inputs recipes;
  std::vector<std::string> names;
  for (const auto& [name, rows] : inputs) {
    recipes.push_back(rows.recipe());
    names.push_back(printable(name));
  }
  const auto bind = [names, may_lack](Engine&, std::vector<Plan> plans) {
    const Schema all = all_fields(plans);
    for (std::size_t i = 0; i < plans.size(); ++i) {
      Selected selected{{}, all};
      for (const std::optional<std::uint32_t> place : places_in(all, plans[i].schema())) {
        const Field& field = all[selected.values.size()];
        selected.values.push_back(place ? as_field(field, plans[i].schema(), *place, names[i])
                                        : absent_column(field, names[i], may_lack));
      }
      plans[i] = project(plans[i], std::move(selected));
    }
    return Plan(Union(), std::move(plans), all);
  };
  return Dataset(std::make_shared<const Recipe>(std::move(recipes), bind));
}

}  // namespace quern::detail
