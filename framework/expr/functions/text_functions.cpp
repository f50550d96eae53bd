// Functions that cut and join text. They count characters, from 1.

#include "expr/functions/characters.h"
#include "expr/functions/functions.h"
#include "expr/functions/lengthening.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

ExprPtr define_length(Call& call) {
  call.convert_all({Type::Text});
  return call.make(Type::Int64, [](const Batch& in, Faults&) {
    return tabulate(Type::Int64, in.rows(), [&texts = in[0]](std::size_t row) {
      return count_characters(texts.text(row));
    });
  });
}

std::string_view last_character(std::string_view text) {
  std::size_t begin = text.size() - 1;
  while (begin != 0 && is_continuation(text[begin])) {
    --begin;
  }
  return text.substr(begin);
}

ExprPtr define_trim(Call& call) {
  call.convert_all({Type::Text, Type::Text}, 1);
  const bool at_start = call.name() != "rtrim";
  const bool at_end = call.name() != "ltrim";
  return call.make(Type::Text, [=](const Batch& in, Faults&) {
    return tabulate_text(in.rows(), [&](std::size_t row) {
      std::string_view text = in[0].text(row);
      const std::string_view dropped = in.columns().size() == 2 ? in[1].text(row) : " ";
      const auto drops = [&](std::string_view character) {
        return dropped.find(character) != std::string_view::npos;
      };
      while (at_start && !text.empty() && drops(first_characters(text, 1))) {
        text = skip_characters(text, 1);
      }
      while (at_end && !text.empty() && drops(last_character(text))) {
        text.remove_suffix(last_character(text).size());
      }
      return text;
    });
  });
}

// A negative count tells how many to leave out at the other end.
ExprPtr define_end(Call& call) {
  call.convert_all({Type::Text, Type::Int64});
  return call.make(Type::Text, [is_left = call.name() == "left"](const Batch& in, Faults&) {
    return tabulate_text(in.rows(), [&, counts = in[1].ints()](std::size_t row) {
      const std::string_view text = in[0].text(row);
      if (is_left && counts[row] >= 0) {
        return first_characters(text, static_cast<std::size_t>(counts[row]));
      }
      const auto length = static_cast<Int>(count_characters(text));
      const Int kept = std::clamp<Int>(counts[row] + (counts[row] < 0 ? length : 0), 0, length);
      return is_left ? first_characters(text, static_cast<std::size_t>(kept))
                     : skip_characters(text, static_cast<std::size_t>(length - kept));
    });
  });
}

// As in SQL, positions before the first hold nothing but use up the count.
std::string_view substring(std::string_view text, Int start, Int count) {
  if (start < 1) {
    const auto left = static_cast<std::size_t>(std::max<Int>(start + count, 1) - 1);
    return first_characters(text, left);
  }
  return first_characters(skip_characters(text, static_cast<std::size_t>(start - 1)),
                          static_cast<std::size_t>(count));
}

ExprPtr define_substr(Call& call) {
  call.convert_all({Type::Text, Type::Int64, Type::Int64}, 1);
  const std::string cause = "a negative length in " + in_quotes(call.written());
  return call.make(Type::Text, [cause](const Batch& in, Faults& faults) {
    const Column& texts = in[0];
    const auto starts = in[1].ints();
    if (in.columns().size() == 2) {
      return tabulate_text(in.rows(), [&](std::size_t row) {
        const auto skipped = static_cast<std::size_t>(std::max<Int>(starts[row], 1) - 1);
        return skip_characters(texts.text(row), skipped);
      });
    }
    return tabulate_text(in.rows(), [&, counts = in[2].ints()](std::size_t row) {
      const Int count = counts[row] >= 0 ? counts[row] : add_fault(faults, row, cause);
      return substring(texts.text(row), starts[row], count);
    });
  });
}

// This and `padded` build their result in `out`, and give none past the limit.
MaybeText replaced(std::string_view text, std::string_view from, std::string_view to,
                   std::string& out) {
  if (from.empty()) {
    return text;
  }
  out.clear();
  std::string_view rest = text;
  for (std::size_t at = 0; (at = find_text(rest, from)) != std::string_view::npos;) {
    out.append(rest.substr(0, at)).append(to);
    rest.remove_prefix(at + from.size());
    if (out.size() + rest.size() > text.size() + max_growth) {
      return std::nullopt;
    }
  }
  return out.append(rest);
}

MaybeText padded(std::string_view text, Int width, std::string_view fill, bool is_left,
                 std::string& out) {
  const auto wanted = static_cast<std::size_t>(std::max<Int>(width, 0));
  const std::size_t length = count_characters(text);
  const std::size_t fill_length = count_characters(fill);
  if (wanted <= length || fill_length == 0) {
    return first_characters(text, wanted);
  }
  const std::size_t copies = (wanted - length) / fill_length;
  const std::string_view last = first_characters(fill, (wanted - length) % fill_length);
  if (copies > max_growth || copies * fill.size() + last.size() > max_growth) {
    return std::nullopt;
  }
  out = is_left ? "" : text;
  for (std::size_t i = 0; i < copies; ++i) {
    out += fill;
  }
  return out.append(last).append(is_left ? text : "");
}

ExprPtr define_replace(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Text});
  return lengthening(call, [](const Batch& in, std::size_t row, std::string& buffer) {
    return replaced(in[0].text(row), in[1].text(row), in[2].text(row), buffer);
  });
}

ExprPtr define_pad(Call& call) {
  if (call.size() != 0 && call.type(0) == Type::Int64) {
    call.cast(0, Type::Text);
  }
  call.convert_all({Type::Text, Type::Int64, Type::Text}, 1);
  const bool is_left = call.name() == "lpad";
  return lengthening(call, [is_left](const Batch& in, std::size_t row, std::string& buffer) {
    const std::string_view fill = in.columns().size() == 3 ? in[2].text(row) : " ";
    return padded(in[0].text(row), values_of<Int>(in[1])[row], fill, is_left, buffer);
  });
}

// A null holds empty text, so joining skips it.
Column join_texts(const Batch& in, Faults& /*faults*/) {
  std::string joined;
  return tabulate_text(in.rows(), [&](std::size_t row) {
    joined.clear();
    for (const ColumnPtr& column : in.columns()) {
      joined += column->text(row);
    }
    return std::string_view(joined);
  });
}

ExprPtr define_concat(Call& call) {
  call.expect_count(1, Call::any_number);
  for (std::size_t i = 0; i < call.size(); ++i) {
    call.cast(i, Type::Text);
  }
  return call.make(Type::Text, join_texts, call.name() == "||" ? DependsOn() : depends_on_all);
}

}  // namespace

void add_text_functions(Functions& functions) {
  functions["length"] = functions["char_length"] = define_length;
  functions["left"] = functions["right"] = define_end;
  functions["trim"] = functions["ltrim"] = functions["rtrim"] = define_trim;
  functions["substr"] = functions["substring"] = define_substr;
  functions["replace"] = define_replace;
  functions["lpad"] = functions["rpad"] = define_pad;
  functions["concat"] = define_concat;
  functions["||"] = define_concat;
}

}  // namespace quern::detail
