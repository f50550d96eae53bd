#include "formats/records/item_program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connector/host.h"
#include "connector/splits.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "formats/records/item_reading.h"

namespace quern::detail {
namespace {

// A real would change such an integer without a word.
ExprPtr as_real(const ExprPtr& value) {
  return call_expr(
      "as a real", Type::Float64, value->text, {value}, [](const Batch& in, Faults& faults) {
        return tabulate(Type::Float64, in.rows(), [&, ints = in[0].ints()](std::size_t row) {
          if (ints[row] > last_exact_integer || ints[row] < -last_exact_integer) {
            add_fault(faults, row, fmt::format("{} {}", ints[row], too_large_for_reals));
          }
          return static_cast<double>(ints[row]);
        });
      });
}

class Compiler {
 public:
  Compiler(Host& host, ItemProgram& program)
      : host_(host), program_(program), items_(program.file.items), weights_(items_.size()) {
    program.compiled.resize(items_.size());
  }

  void compile_all() {
    try {
      for (std::size_t index = 0; index < items_.size(); ++index) {
        compile(index);
      }
    } catch (const Error& error) {
      throw Error::usage(error.marked())
          .at(Place{program_.file.path, items_[path_.back()].line}.text());
    }
  }

 private:
  void compile(std::size_t index) {
    if (weights_[index] != 0) {
      return;
    }
    enter(index);
    const FormatItem& item = items_[index];
    CompiledItem& out = program_.compiled[index];
    const bool is_stored = item.kind == FormatItem::Kind::Stored;
    if (is_stored || item.kind == FormatItem::Kind::Constant) {
      read_one(item, item.quoted, {});
    }
    const Schema as_read = {{"v", item.working_type()}};
    for (const Assertion* assertion : item.assertions) {
      out.conditions.push_back(
          host_.row_binder(as_read).bind(parse_expression(assertion->condition)));
    }
    std::size_t weight = 1;
    for (const ItemCall& call : item.calls) {
      weight = std::max(weight, compile_arguments(call, index));
      out.steps.push_back(compile_step(call, index));
      out.carries = out.carries || call.converter->looks_back;
    }
    if (is_stored && !item.calls.empty()) {
      out.slot = program_.slots++;
      out.carries = true;
    }
    weights_[index] = item.type->type == Type::Text ? weight : 1;
    path_.pop_back();
  }

  void enter(std::size_t index) {
    constexpr std::size_t deepest = 256;
    if (const auto first = std::ranges::find(path_, index); first != path_.end()) {
      std::vector<std::string> ids;
      std::for_each(first, path_.end(), [&](std::size_t each) { ids.push_back(items_[each].id); });
      throw Error(
          fmt::format("the items form a cycle: {} needs {}", fmt::join(ids, " needs "), ids[0]));
    }
    if (path_.size() == deepest) {
      throw Error("items name later ones more than the limit of 256 deep");
    }
    path_.push_back(index);
  }

  // Returns how many texts the call may join, as each item of a chain could double that.
  std::size_t compile_arguments(const ItemCall& call, std::size_t own) {
    constexpr std::size_t most_texts = 256;
    std::size_t texts = 0;
    for (const ItemArgument& argument : call.arguments) {
      const bool is_other = argument.item && *argument.item != own;
      if (is_other) {
        compile(*argument.item);
      }
      const std::size_t its = is_other ? weights_[*argument.item] : 1;
      texts = call.converter->item == 't' ? texts + its : std::max(texts, its);
    }
    if (texts > most_texts) {
      throw Error("the item joins more than the limit of 256 texts");
    }
    return texts;
  }

  Type wanted_type(const ItemCall& call, std::size_t argument, const FormatItem& item) const {
    const auto is_text = [this](const ItemArgument& each) {
      return each.item ? items_[*each.item].type->type == Type::Text
                       : each.is_quoted || !parse_real(each.text);
    };
    switch (call.converter->arguments[argument]) {
      case 't': return Type::Text;
      case 'v': return item.working_type();
      case 'c': return std::ranges::all_of(call.arguments, is_text) ? Type::Text : Type::Float64;
      default: return Type::Float64;
    }
  }

  static ColumnPtr literal(const std::string& text, Type type) {
    Column value(type);
    if (type == Type::Text) {
      value.append_text(text);
    } else if (const auto number = parse_real(text)) {
      value.append_float(*number);
    } else {
      throw Error(in_quotes(text) + " is neither a number nor an item's ID");
    }
    return share(std::move(value));
  }

  ItemStep compile_step(const ItemCall& call, std::size_t own) {
    const FormatItem& item = items_[own];
    ItemStep step;
    Schema given = {{"v", item.working_type()}};
    Schema wanted = given;
    std::vector<ExprPtr> values = {column_expr(given, 0)};
    for (const ItemArgument& argument : call.arguments) {
      const std::string name(1, "abc"[step.operands.size()]);
      const Type type = wanted_type(call, step.operands.size(), item);
      step.operands.push_back(
          {argument.item ? nullptr : literal(argument.text, type), argument.item.value_or(0)});
      wanted.push_back({name, type});
      given.push_back(wanted.back());
      if (argument.item) {
        const ItemType& its = *items_[*argument.item].type;
        given.back() = *argument.item == own ? given[0] : Field{name, its.type, false, its.bits};
      }
      const ExprPtr value = column_expr(given, given.size() - 1);
      values.push_back(value->type == Type::Int64 && type == Type::Float64
                           ? as_real(value)
                           : cast_expr(value, type));
    }
    const ExprPtr formula =
        host_.row_binder(wanted).bind(parse_expression(call.converter->formula));
    step.formula = substitute(cast_expr(formula, item.working_type()), values);
    step.slot = call.converter->looks_back ? std::optional(program_.slots++) : std::nullopt;
    return step;
  }

  Host& host_;
  ItemProgram& program_;
  const std::vector<FormatItem>& items_;
  std::vector<std::size_t> weights_;  // the texts that an item joins; 0 until it is compiled
  std::vector<std::size_t> path_;     // of the items that wait for another
};

}  // namespace

ItemProgram::ItemProgram(Host& host, FormatFile parsed) : file(std::move(parsed)) {
  Compiler(host, *this).compile_all();
}

}  // namespace quern::detail
