// Three-valued logic, and the functions that choose among their arguments. All arguments are
// computed for all rows, but a fault counts only in an argument that decides its row.

#include <algorithm>
#include <cstring>

#include "columns/rows.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/conditions.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

constexpr std::size_t most_held = 65;

// A kernel gets the values of all its arguments at once. So a long list becomes a chain of calls,
// each of which has the next as its last argument.
template <class Make>
ExprPtr chained(const std::vector<ExprPtr>& arguments, Make make) {
  constexpr std::size_t step = most_held - 1;
  ExprPtr rest = arguments.back();
  for (std::size_t end = arguments.size() - 1; end != 0; end = (end - 1) / step * step) {
    std::vector<ExprPtr> link(&arguments[(end - 1) / step * step], &arguments[end]);
    link.push_back(rest);
    rest = make(std::move(link));
  }
  return rest;
}

bool is_decided(const Batch& conditions, std::size_t row, bool decider) {
  return std::ranges::any_of(conditions.columns(), [=](const ColumnPtr& condition) {
    return !condition->is_null(row) && (values_of<Int>(*condition)[row] != 0) == decider;
  });
}

Column combine_conditions(const Batch& in, bool decider) {
  Column out = int_column(in[0].ints(), Type::Bool);
  const std::span<Int> result = out.ints();
  for (std::size_t i = 1; i < in.columns().size(); ++i) {
    const Int* values = values_of<Int>(in[i]);
    for (std::size_t row = 0; row < result.size(); ++row) {
      result[row] = decider ? result[row] | values[row] : result[row] & values[row];
    }
  }
  for (const ColumnPtr& condition : in.columns()) {
    for_each_null(*condition, [&](std::size_t row) {
      if (!is_decided(in, row, decider)) {
        out.set_null(row);
      }
    });
  }
  return out;
}

ExprPtr define_connective(Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    call.convert(i, Type::Bool);
  }
  return connect(call.arguments(), call.name() == "or", call.written());
}

ExprPtr define_not(Call& call) {
  call.convert(0, Type::Bool);
  const auto kernel = [](const Batch& in, Faults&) {
    return map_values<Int>(Type::Bool, in[0], [](Int value) { return value ^ 1; });
  };
  return shaped(call.make(Type::Bool, kernel), Expr::Shape::Not);
}

ExprPtr define_is_null(Call& call) {
  const auto kernel = [](const Batch& in, Faults&) {
    const Column& values = in[0];
    return values.may_have_nulls()
               ? tabulate(Type::Bool, in.rows(),
                          [nulls = Storage::nulls(values)](std::size_t row) { return nulls[row]; })
               : Column(Type::Bool, in.rows());
  };
  return shaped(call.make(Type::Bool, kernel, depends_on_all), Expr::Shape::IsNull);
}

void copy_rows_where(const Column& condition, const Column& from, Column& to) {
  const std::span holds(values_of<Int>(condition), condition.size());
  if (Storage::heap(from).size() != 0) {
    for (std::size_t row = 0; row < holds.size(); ++row) {
      if (holds[row] != 0) {
        Storage::copy_row(to, row, from, row);
      }
    }
    return;
  }
  copy_where(holds, Storage::words(from), words_per_row(to.type()), Storage::words(to));
  if (from.may_have_nulls() || to.may_have_nulls()) {
    copy_where(holds, from.may_have_nulls() ? Storage::nulls(from) : nullptr,
               Storage::make_nulls(to));
  }
}

// So that later steps take their quick ways, and hold no text that was passed over.
Column tidied(Column chosen) {
  if (chosen.may_have_nulls() && std::memchr(Storage::nulls(chosen), 1, chosen.size()) == nullptr) {
    Storage::forget_nulls(chosen);
  }
  return Storage::heap(chosen).size() == 0 ? std::move(chosen)
                                           : take(chosen, all_rows(chosen.size()));
}

Column pick_cases(const Batch& in, Faults& /*faults*/) {
  Column out = *in.columns().back();
  for (std::size_t i = in.columns().size() - 1; i != 0; i -= 2) {
    copy_rows_where(in[i - 2], in[i - 1], out);
  }
  return tidied(std::move(out));
}

Column pick_values(const Batch& in, Faults& /*faults*/) {
  Column out = in[0];
  for (std::size_t i = 1; i < in.columns().size() && out.may_have_nulls(); ++i) {
    const auto is_null = [nulls = Storage::nulls(out)](std::size_t row) { return nulls[row]; };
    copy_rows_where(tabulate(Type::Bool, in.rows(), is_null), in[i], out);
  }
  return tidied(std::move(out));
}

// The arguments are condition, value, ..., else.
std::size_t chosen_case(const Batch& in, std::size_t row) {
  const std::size_t last = in.columns().size() - 1;
  for (std::size_t i = 0; i < last; i += 2) {
    if (values_of<Int>(*in.columns()[i])[row] != 0) {
      return i + 1;
    }
  }
  return last;
}

ExprPtr define_case(Call& call) {
  std::vector<std::size_t> values;
  for (std::size_t i = 0; i + 1 < call.size(); i += 2) {
    call.convert(i, Type::Bool);
    values.push_back(i + 1);
  }
  values.push_back(call.size() - 1);
  const Type type = call.unify(values);
  const auto depends_on = [](const Batch& in, std::size_t i, std::size_t row) {
    const std::size_t chosen = chosen_case(in, row);
    return i == chosen || (i < chosen && i % 2 == 0);
  };
  return chained(call.arguments(), [&](std::vector<ExprPtr> some) {
    return call.with(std::move(some)).make(type, pick_cases, depends_on);
  });
}

ExprPtr define_case_of(Call& call) {
  call.share(0);
  std::vector<ExprPtr> arguments(call.arguments().begin() + 1, call.arguments().end());
  for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
    Call test = call.with({call.arguments()[0], arguments[i]});
    arguments[i] = define_comparison(test, "=");
  }
  Call searched = call.with(std::move(arguments));
  return define_case(searched);
}

std::size_t first_value(const Batch& in, std::size_t row) {
  std::size_t i = 0;
  while (i + 1 < in.columns().size() && in.columns()[i]->is_null(row)) {
    ++i;
  }
  return i;
}

ExprPtr define_coalesce(Call& call) {
  call.expect_count(1, Call::any_number);
  const Type type = call.unify();
  const auto depends_on = [](const Batch& in, std::size_t i, std::size_t row) {
    return i <= first_value(in, row);
  };
  return chained(call.arguments(), [&](std::vector<ExprPtr> some) {
    return call.with(std::move(some)).make(type, pick_values, depends_on);
  });
}

ExprPtr define_nullif(Call& call) {
  call.expect_count(2);
  call.share(0);
  Call test = call.with(call.arguments());
  Call choice = call.with({define_comparison(test, "="),
                           constant_expr(Column(Type::Null, 1), "null"), call.arguments()[0]});
  return define_case(choice);
}

// `pattern` with a row's values, from the second column on, in place of each {}.
std::string filled_in(std::string_view pattern, const Batch& in, std::size_t row) {
  std::string text;
  for (std::size_t i = 1; i < in.columns().size(); ++i) {
    const std::size_t gap = pattern.find("{}");
    const std::string value = in[i].is_null(row) ? "null" : value_text(in[i], row);
    text += printable(pattern.substr(0, gap)) +
            (in[i].type() == Type::Text && !in[i].is_null(row) ? in_quotes(value) : value);
    pattern.remove_prefix(gap + 2);
  }
  return text + printable(pattern);
}

ExprPtr define_assert(Call& call) {
  call.expect_count(2, Call::any_number);
  call.convert(0, Type::Bool);
  const std::string pattern(call.constant(1, Type::Text).text(0));
  std::size_t gaps = 0;
  for (std::size_t at = 0; (at = pattern.find("{}", at)) != std::string::npos; at += 2) {
    ++gaps;
  }
  call.expect_count(2 + gaps);
  std::vector<ExprPtr> arguments = call.arguments();
  arguments.erase(arguments.begin() + 1);
  const auto kernel = [pattern](const Batch& in, Faults& faults) {
    const Int* holds = values_of<Int>(in[0]);
    for (std::size_t row = 0; row < in.rows(); ++row) {
      if (holds[row] == 0 && !in[0].is_null(row)) {
        add_fault(faults, row, filled_in(pattern, in, row));
      }
    }
    return tabulate(Type::Bool, in.rows(), [](std::size_t) { return 1; });
  };
  return call.with(std::move(arguments)).make(Type::Bool, kernel, depends_on_all);
}

}  // namespace

ExprPtr connect(std::vector<ExprPtr> conditions, bool decider, std::string text) {
  if (conditions.size() == 1) {
    return conditions[0];
  }
  if (conditions.size() > most_held) {
    return chained(conditions, [&](std::vector<ExprPtr> some) {
      return connect(std::move(some), decider, text);
    });
  }
  const ExprPtr connected = call_expr(
      decider ? "or" : "and", Type::Bool, std::move(text), std::move(conditions),
      [decider](const Batch& in, Faults&) { return combine_conditions(in, decider); },
      [decider](const Batch& in, std::size_t, std::size_t row) {
        return !is_decided(in, row, decider);
      });
  return shaped(connected, decider ? Expr::Shape::Or : Expr::Shape::And);
}

void add_logic(Functions& functions) {
  functions["and"] = define_connective;
  functions["or"] = define_connective;
  functions["not"] = define_not;
  functions["is null"] = define_is_null;
  functions["case"] = define_case;
  functions["case of"] = define_case_of;
  functions["coalesce"] = define_coalesce;
  functions["nullif"] = define_nullif;
  functions["assert"] = define_assert;
  functions["if"] = [](Call& call) {
    call.expect_count(3);
    return define_case(call);
  };
  functions["ifnull"] = [](Call& call) {
    call.expect_count(2);
    return define_coalesce(call);
  };
  functions["row"] = [](Call& call) -> ExprPtr {
    call.fail("a row of values can stand only before in (QUERY)",
              "write (a, b) in (values (1, 2), (3, 4))");
  };
}

}  // namespace quern::detail
