#include "expr/compose.h"

#include <fmt/format.h>

#include <bit>
#include <cctype>

#include "columns/rows.h"
#include "expr/cast.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

std::string spelling_of(std::string_view function, const std::vector<ExprPtr>& arguments) {
  constexpr std::size_t longest = 1000;
  const bool is_infix = std::isalpha(static_cast<unsigned char>(function[0])) == 0 ||
                        function == "and" || function == "or" || function.ends_with(" from");
  std::string text;
  for (std::size_t i = 0; i < arguments.size() && text.size() < longest; ++i) {
    text += (i == 0     ? ""
             : is_infix ? fmt::format(" {} ", function)
                        : ", ") +
            (arguments[i]->text.size() < longest ? arguments[i]->text : "...");
  }
  return function == "or"        ? "(" + text + ")"
         : is_infix              ? text
         : function == "is null" ? text + " is null"
                                 : fmt::format("{}({})", function, text);
}

ExprPtr connected(std::vector<ExprPtr> conditions, bool decider) {
  const std::string text = spelling_of(decider ? "or" : "and", conditions);
  return conditions.empty() ? bool_constant(!decider)
                            : connect(std::move(conditions), decider, text);
}

// A text's zero bytes are followed by 1, and its end is two zeros.
void pack_value(const Column& column, std::size_t row, const SortKey& key, std::string& out) {
  out += column.is_null(row) ? (key.nulls_first ? '\0' : '\2') : '\1';
  if (column.is_null(row)) {
    return;
  }
  const auto put_byte = [&out, flip = key.descending ? 0xFFU : 0U](std::uint64_t byte) {
    out += static_cast<char>(byte ^ flip);
  };
  if (column.type() == Type::Text) {
    for (const char c : column.text(row)) {
      put_byte(static_cast<unsigned char>(c));
      if (c == 0) {
        put_byte(1);
      }
    }
    put_byte(0);
    put_byte(0);
    return;
  }
  const std::uint64_t word = Storage::words(column)[row];
  const bool is_float = column.type() == Type::Float64;
  const std::uint64_t rank = is_float && word > top_bit ? ~word
                             : is_float                 ? word | top_bit
                                                        : word ^ top_bit;
  for (int shift = 56; shift >= 0; shift -= 8) {
    put_byte(rank >> shift);
  }
}

void unpack_value(std::string_view& in, Column& out) {
  const auto next = [&in] {
    const auto byte = static_cast<unsigned char>(in.front());
    in.remove_prefix(1);
    return byte;
  };
  if (next() != 1) {
    out.append_null();
  } else if (out.type() == Type::Text) {
    std::string text;
    for (unsigned char byte = next(); byte != 0 || next() != 0; byte = next()) {
      text += static_cast<char>(byte);
    }
    out.append_text(text);
  } else {
    std::uint64_t rank = 0;
    for (int i = 0; i < 8; ++i) {
      rank = rank << 8 | next();
    }
    if (out.type() == Type::Float64) {
      out.append_float(std::bit_cast<double>(rank < top_bit ? ~rank : rank ^ top_bit));
    } else {
      out.append_int(static_cast<std::int64_t>(rank ^ top_bit));
    }
  }
}

}  // namespace

ExprPtr applied(std::string_view function, const std::vector<ExprPtr>& arguments) {
  static const Functions functions = built_in_functions();
  const auto script = std::make_shared<const Script>(Script{spelling_of(function, arguments)});
  const Syntax place{Syntax::Kind::Call, std::string(function), {}, script, 0, script->text.size()};
  Call call(place, arguments);
  return passing_on(functions.find(function)->second(call), function, arguments);
}

ExprPtr turned_around(const ExprPtr& time) {
  return call_expr("turned around", time->type, time->text, {time}, [](const Batch& in, Faults&) {
    return in[0].type() == Type::Float64
               ? map_values<double>(Type::Float64, in[0], std::negate())
               : map_values<std::int64_t>(in[0].type(), in[0], std::bit_not());
  });
}

ExprPtr bool_constant(bool value) { return int_constant(value ? 1 : 0, Type::Bool); }

ExprPtr all_hold(std::vector<ExprPtr> conditions) {
  return connected(std::move(conditions), false);
}
ExprPtr any_holds(std::vector<ExprPtr> conditions) {
  return connected(std::move(conditions), true);
}

ExprPtr only_where(const ExprPtr& value, const ExprPtr& condition) {
  const auto kernel = [](const Batch& in, Faults&) {
    Column out = in[0];
    const std::size_t width = words_per_row(out.type());
    const auto holds = in[1].ints();
    std::uint8_t* nulls = Storage::make_nulls(out);
    std::uint64_t* words = Storage::words(out);
    for (std::size_t row = 0; row < holds.size(); ++row) {
      const std::uint64_t mask = 0 - static_cast<std::uint64_t>(holds[row]);
      nulls[row] |= static_cast<std::uint8_t>(holds[row] ^ 1);
      words[row * width] &= mask;
      words[row * width + width - 1] &= mask;
    }
    return out;
  };
  const auto depends_on = [](const Batch& in, std::size_t argument, std::size_t row) {
    return argument == 1 || in[1].ints()[row] != 0;
  };
  return passing_on(
      call_expr("only where", value->type, value->text, {value, condition}, kernel, depends_on),
      "nullif", {value});
}

ExprPtr packed(std::vector<ExprPtr> values, SortKeys keys) {
  std::string operation = "pack ";
  for (const SortKey& key : keys) {
    operation += fmt::format("{:d}{:d}", key.descending, key.nulls_first);
  }
  const auto kernel = [keys = std::move(keys)](const Batch& in, Faults&) {
    std::string bytes;
    return tabulate_text(in.rows(), [&](std::size_t row) {
      bytes.clear();
      for (const SortKey& key : keys) {
        pack_value(in[key.column], row, key, bytes);
      }
      return std::string_view(bytes);
    });
  };
  std::string text = spelling_of("row", values);
  return call_expr(operation, Type::Text, std::move(text), std::move(values), kernel,
                   depends_on_all);
}

Batch unpacked(const Column& bytes, const std::vector<Type>& types) {
  std::vector<Column> columns(types.begin(), types.end());
  for (std::size_t row = 0; row < bytes.size(); ++row) {
    std::string_view in = bytes.text(row);
    for (Column& column : columns) {
      unpack_value(in, column);
    }
  }
  Batch values(bytes.size());
  for (Column& column : columns) {
    values.add(std::move(column));
  }
  return values;
}

}  // namespace quern::detail
