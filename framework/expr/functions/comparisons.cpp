#include <algorithm>
#include <functional>
#include <limits>

#include "columns/calendar.h"
#include "columns/rows.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"
#include "kernels/conditions.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

Column equal_texts(const Column& x, const Column& y) {
  const std::uint64_t* a = Storage::words(x);
  const std::uint64_t* b = Storage::words(y);
  return tabulate(Type::Bool, x.size(), [&](std::size_t row) {
    if (a[2 * row] != b[2 * row]) {  // the size and the first bytes
      return false;
    }
    return Storage::cells(x)[row].is_inline() ? a[2 * row + 1] == b[2 * row + 1]
                                              : x.text(row) == y.text(row);
  });
}

// A long double holds every int64 and every double, so mixed numbers compare exactly.
long double exact_number(const Column& column, std::size_t row) {
  return column.type() == Type::Int64 ? static_cast<long double>(values_of<Int>(column)[row])
                                      : values_of<double>(column)[row];
}

template <class Compare>
Column compare(const Batch& in, Faults& /*faults*/) {
  const Column& x = in[0];
  const Column& y = in[1];
  if (x.type() != y.type()) {
    return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
      return Compare()(exact_number(x, row), exact_number(y, row));
    });
  }
  if (x.type() != Type::Text) {
    constexpr Comparison how = std::is_same_v<Compare, std::equal_to<>>       ? Comparison::Equal
                               : std::is_same_v<Compare, std::not_equal_to<>> ? Comparison::NotEqual
                               : std::is_same_v<Compare, std::less<>>         ? Comparison::Less
                                                                      : Comparison::LessOrEqual;
    Column out = Storage::uninitialized(Type::Bool, in.rows());
    x.type() == Type::Float64
        ? compare_numbers(how, values_of<double>(x), values_of<double>(y), out.ints())
        : compare_numbers(how, values_of<Int>(x), values_of<Int>(y), out.ints());
    return out;
  }
  if constexpr (std::is_same_v<Compare, std::equal_to<>>) {
    return equal_texts(x, y);
  } else {
    return tabulate(Type::Bool, in.rows(),
                    [&](std::size_t row) { return Compare()(x.text(row), y.text(row)); });
  }
}

bool would_round(const Expr& integer, const Expr& other) {
  constexpr Int exact_limit = Int{1} << 53;
  return integer.type == Type::Int64 && other.type == Type::Float64 &&
         (!integer.constant || integer.constant->ints()[0] > exact_limit ||
          integer.constant->ints()[0] < -exact_limit);
}

void make_comparable(Call& call) {
  const auto& operands = call.arguments();
  if (!would_round(*operands[0], *operands[1]) && !would_round(*operands[1], *operands[0])) {
    call.unify();
  }
}

// A date that no timestamp reaches, such as 9999-12-31 for "still valid", is beyond them all.
ExprPtr beside_timestamps(const ExprPtr& value) {
  const auto kernel = [](const Batch& in, Faults&) {
    return map_values<Int>(Type::Timestamp, in[0], [](Int day) {
      return to_timestamp(day, 0).value_or(day < 0 ? std::numeric_limits<Int>::min()
                                                   : std::numeric_limits<Int>::max());
    });
  };
  return value->type != Type::Date
             ? value
             : shaped(call_expr("beside timestamps", Type::Timestamp, value->text, {value}, kernel),
                      Expr::Shape::Rising);
}

// Two nulls hold equal values.
ExprPtr define_same(Call& call) {
  make_comparable(call);
  const auto kernel = [](const Batch& in, Faults& faults) {
    Column out = compare<std::equal_to<>>(in, faults);
    const std::span<Int> same = out.ints();
    const bool has_nulls = in[0].may_have_nulls() || in[1].may_have_nulls();
    for (std::size_t row = 0; has_nulls && row < same.size(); ++row) {
      same[row] &= in[0].is_null(row) == in[1].is_null(row) ? 1 : 0;
    }
    return out;
  };
  return shaped(call.make(Type::Bool, kernel, depends_on_all), Expr::Shape::Same);
}

ExprPtr compare_first_with(const Call& call, std::size_t i, std::string_view symbol) {
  Call pair = call.with({call.arguments()[0], call.arguments()[i]});
  return define_comparison(pair, symbol);
}

ExprPtr define_between(Call& call) {
  call.share(0);
  return connect({compare_first_with(call, 1, ">="), compare_first_with(call, 2, "<=")}, false,
                 call.written());
}

// Looks each value up in a sorted list, so that a long list costs little more than a short one.
template <class Value, class Get>
ExprPtr search_list(Call& call, Get get) {
  std::vector<Value> list;
  for (std::size_t i = 1; i < call.size(); ++i) {
    list.emplace_back(get(*call.arguments()[i]->constant, 0));
  }
  std::sort(list.begin(), list.end());
  Column sorted(call.type(0));
  for (const Value& value : list) {
    if constexpr (std::is_same_v<Value, Int>) {
      sorted.append_int(value);
    } else {
      sorted.append_text(value);
    }
  }
  call.keep(1);
  const ExprPtr search = call.make(Type::Bool, [list, get](const Batch& in, Faults&) {
    const Column& values = in[0];
    bool found = false;
    return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
      if (row == 0 || get(values, row) != get(values, row - 1)) {
        found = std::binary_search(list.begin(), list.end(), get(values, row));
      }
      return found;
    });
  });
  return shaped(search, Expr::Shape::In, share(std::move(sorted)));
}

ExprPtr define_in(Call& call) {
  constexpr std::size_t short_list = 4;
  const auto list = std::span(call.arguments()).subspan(1);
  const bool is_plain = std::ranges::all_of(list, [&](const ExprPtr& entry) {
    return entry->constant && !entry->constant->is_null(0) && entry->type == call.type(0);
  });
  if (is_plain && list.size() > short_list && call.type(0) != Type::Float64) {
    if (call.type(0) == Type::Text) {
      return search_list<std::string>(
          call, [](const Column& column, std::size_t row) { return column.text(row); });
    }
    return search_list<Int>(
        call, [](const Column& column, std::size_t row) { return values_of<Int>(column)[row]; });
  }
  call.share(0);
  std::vector<ExprPtr> tests;
  for (std::size_t i = 1; i < call.size(); ++i) {
    tests.push_back(compare_first_with(call, i, "="));
  }
  return connect(std::move(tests), true, call.written());
}

}  // namespace

ExprPtr define_comparison(Call& call, std::string_view symbol) {
  if (std::minmax({call.type(0), call.type(1)}) == std::minmax({Type::Date, Type::Timestamp})) {
    Call alike =
        call.with({beside_timestamps(call.arguments()[0]), beside_timestamps(call.arguments()[1])});
    return define_comparison(alike, symbol);
  }
  make_comparable(call);
  if (symbol.starts_with('>')) {
    call.swap_arguments();
  }
  if (symbol == "=" || symbol == "==") {
    return shaped(call.make(Type::Bool, compare<std::equal_to<>>), Expr::Shape::Equal);
  }
  if (symbol == "!=" || symbol == "<>") {
    return call.make(Type::Bool, compare<std::not_equal_to<>>);
  }
  return shaped(call.make(Type::Bool, symbol.ends_with('=') ? compare<std::less_equal<>>
                                                            : compare<std::less<>>),
                Expr::Shape::Less);
}

void add_comparisons(Functions& functions) {
  for (const char* symbol : {"=", "==", "!=", "<>", "<", "<=", ">", ">="}) {
    functions[symbol] = [symbol](Call& call) { return define_comparison(call, symbol); };
  }
  functions["between"] = define_between;
  functions["in"] = define_in;
  functions["is not distinct from"] = define_same;
}

}  // namespace quern::detail
