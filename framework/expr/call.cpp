#include "expr/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "columns/storage.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

Type type_spelled(const Expr& text) {
  return text.constant && !text.constant->is_null(0) ? type_of_value(text.constant->text(0))
                                                     : Type::Text;
}

// What text becomes beside a value of another type.
Type text_read_beside(const Expr& text, Type other) {
  const Type own = type_spelled(text);
  if (other == Type::Int64) {
    return own == Type::Int64 ? own : Type::Float64;
  }
  return other == Type::Date && own == Type::Timestamp ? own : other;
}

// Whether it is null only because a column has no values, and so has no type of its own to insist
// on.
bool is_of_empty_column(const Expr& value, std::size_t depth = 0) {
  constexpr std::size_t deepest = 4;
  return value.kind == Expr::Kind::Column
             ? value.type == Type::Null
             : depth < deepest && !value.depends_on &&
                   std::ranges::any_of(value.arguments, [&](const ExprPtr& part) {
                     return is_of_empty_column(*part, depth + 1);
                   });
}

// It still reads the column, in which a late value may yet show the type.
ExprPtr untyped(const ExprPtr& value) {
  return call_expr("untyped", Type::Null, value->text, {value},
                   [](const Batch& in, Faults&) { return null_column(Type::Null, in.rows()); });
}

}  // namespace

Call::Call(const Syntax& syntax, std::vector<ExprPtr> arguments)
    : syntax_(syntax), name_(syntax.text), arguments_(std::move(arguments)) {
  Digester digester;
  digester.add(name());
  for (const ExprPtr& argument : arguments_) {
    digester.add(argument->type).add(argument->constant ? argument->digest : Digest());
  }
  origin_ = std::make_shared<Origin>(Origin{digester.digest()});
}

Digest Call::next_operation() const {
  return Digester().add(origin_->digest).add(origin_->made++).digest();
}

void Call::expect_count(std::size_t least, std::size_t most) const {
  if (size() >= least && size() <= most) {
    return;
  }
  std::string wanted = std::to_string(least);
  if (most != least) {
    wanted += most == any_number ? " or more" : fmt::format(" to {}", most);
  }
  fail(fmt::format("{} takes {} argument{}, not {}", name(), wanted, most == 1 ? "" : "s", size()));
}

void Call::cast(std::size_t i, Type type) {
  const ExprPtr from = arguments_[i];
  arguments_[i] = cast_expr(from, type);
  if (!arguments_[i]) {
    fail_at(i, fmt::format("{} cannot be cast to {}", type_name(from->type), type_name(type)));
  }
  if (from->constant && !arguments_[i]->constant) {
    Faults faults;
    evaluate(*arguments_[i], Batch(1), faults);
    fail_at(i, faults.front().cause);
  }
}

void Call::convert(std::size_t i, Type type) {
  const Type from = this->type(i);
  if (from != type && from != Type::Text &&
      (type == Type::Text ? from != Type::Null : widest(from, type) != type)) {
    fail_at(i, fmt::format("{} is of type {}, where {} is needed", in_quotes(arguments_[i]->text),
                           type_name(from), type_name(type)));
  }
  cast(i, type);
}

void Call::convert_all(const std::vector<Type>& types, std::size_t optional) {
  expect_count(types.size() - optional, types.size());
  for (std::size_t i = 0; i < size(); ++i) {
    convert(i, types[i]);
  }
}

Type Call::convert_to_number(std::size_t i) {
  if (type(i) == Type::Null) {
    cast(i, Type::Int64);
  } else if (type(i) == Type::Text) {
    cast(i, text_read_beside(*arguments_[i], Type::Int64));
  } else if (!is_number(type(i))) {
    fail_at(i, fmt::format("{} is of type {}, where a number is needed",
                           in_quotes(arguments_[i]->text), type_name(type(i))));
  }
  return type(i);
}

Type Call::convert_to_temporal(std::size_t i) {
  if (type(i) == Type::Null || type(i) == Type::Text) {
    const Type spelled = type(i) == Type::Text ? type_spelled(*arguments_[i]) : Type::Null;
    cast(i, is_temporal(spelled) ? spelled : Type::Timestamp);
  } else if (!is_temporal(type(i))) {
    fail_at(i,
            fmt::format("{} is of type {}, where a date or a time is needed",
                        in_quotes(arguments_[i]->text), type_name(type(i))),
            is_number(type(i)) ? "parse_time and from_epoch make one of a number" : "");
  }
  return type(i);
}

Type Call::unify(const std::vector<std::size_t>& indices) {
  // Beside an instant, a constant date is its midnight in UTC.
  const bool has_instant =
      std::ranges::any_of(indices, [this](std::size_t i) { return type(i) == Type::Instant; });
  for (const std::size_t i : indices) {
    if (const Expr& value = *arguments_[i];
        has_instant && value.constant &&
        (value.type == Type::Text ? type_spelled(value) : value.type) == Type::Date) {
      cast(i, Type::Date);
      cast(i, Type::Instant);
    }
  }
  const bool has_time =
      std::ranges::any_of(indices, [this](std::size_t i) { return is_temporal(type(i)); });
  Type common = Type::Null;
  for (const std::size_t i : indices) {
    if (has_time && is_number(type(i)) && is_of_empty_column(*arguments_[i])) {
      arguments_[i] = untyped(arguments_[i]);
    }
    if (type(i) == Type::Text) {
      continue;
    }
    if (widest(common, type(i)) == Type::Text) {
      fail_at(i, fmt::format("{} and {} do not mix", type_name(common), type_name(type(i))),
              common == Type::Date || type(i) == Type::Date
                  ? "cast one of them; a date goes in quotes, as in '2024-05-06'"
                  : "cast one of them");
    }
    common = widest(common, type(i));
  }
  for (const std::size_t i : indices) {
    if (type(i) == Type::Text) {
      common = common == Type::Null ? Type::Text : text_read_beside(*arguments_[i], common);
    }
  }
  for (const std::size_t i : indices) {
    cast(i, common);
  }
  return common;
}

Type Call::unify() {
  std::vector<std::size_t> indices(size());
  std::iota(indices.begin(), indices.end(), 0);
  return unify(indices);
}

const Column& Call::constant(std::size_t i, Type type) {
  convert(i, type);
  if (!arguments_[i]->constant || arguments_[i]->constant->is_null(0)) {
    fail_at(i, fmt::format("argument {} of {} must be a constant, and not null", i + 1, name()));
  }
  return *arguments_[i]->constant;
}

ExprPtr Call::make(Type type, Kernel kernel, DependsOn depends_on) const {
  const Digest operation = next_operation();
  return call_expr({reinterpret_cast<const char*>(&operation), sizeof operation}, type, written(),
                   arguments_, std::move(kernel), std::move(depends_on));
}

ExprPtr Call::make_users(Type type, Kernel kernel, DependsOn depends_on) const {
  const auto made = std::make_shared<Expr>(*make(type, std::move(kernel), std::move(depends_on)));
  made->calls_user = true;
  return made;
}

void Call::fail(std::string_view cause, std::string_view hint) const {
  throw syntax_.point_at(Error(cause, hint));
}

void Call::fail_at(std::size_t i, std::string_view cause, std::string_view hint) const {
  throw(i < syntax_.arguments.size() ? syntax_.arguments[i] : syntax_).point_at(Error(cause, hint));
}

}  // namespace quern::detail
