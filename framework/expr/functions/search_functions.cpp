// Functions that look for one text in another.

#include <algorithm>

#include "expr/functions/characters.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

template <class Function>
Definition of_two_texts(Type type, Function function) {
  return [type, function](Call& call) {
    call.convert_all({Type::Text, Type::Text});
    return call.make(type, [type, function](const Batch& in, Faults&) {
      return tabulate(type, in.rows(), [&, &texts = in[0], &parts = in[1]](std::size_t row) {
        return function(texts.text(row), parts.text(row));
      });
    });
  };
}

// From 1, or from -1 at the end. With no separator, each character is a part.
std::string_view nth_part(std::string_view text, std::string_view separator, std::int64_t number,
                          std::vector<std::string_view>& parts) {
  parts.clear();
  for (bool is_last = false; !is_last && std::ssize(parts) != number;) {
    parts.push_back(separator.empty() ? first_characters(text, 1)
                                      : text.substr(0, find_text(text, separator)));
    is_last = parts.back().size() == text.size();
    text.remove_prefix(is_last ? 0 : parts.back().size() + separator.size());
  }
  const std::int64_t index = number < 0 ? std::ssize(parts) + number : number - 1;
  return index >= 0 && index < std::ssize(parts) ? parts[static_cast<std::size_t>(index)] : "";
}

ExprPtr define_split_part(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Int64});
  return call.make(Type::Text, [](const Batch& in, Faults&) {
    std::vector<std::string_view> parts;
    return tabulate_text(in.rows(), [&, numbers = in[2].ints()](std::size_t row) {
      return nth_part(in[0].text(row), in[1].text(row), numbers[row], parts);
    });
  });
}

}  // namespace

void add_search_functions(Functions& functions) {
  using Text = std::string_view;
  functions["strpos"] = of_two_texts(Type::Int64, [](Text text, Text part) {
    const std::size_t at = find_text(text, part);
    return at == Text::npos ? 0 : count_characters(text.substr(0, at)) + 1;
  });
  functions["contains"] = of_two_texts(
      Type::Bool, [](Text text, Text part) { return find_text(text, part) != Text::npos; });
  functions["starts_with"] =
      of_two_texts(Type::Bool, [](Text text, Text part) { return text.starts_with(part); });
  functions["ends_with"] =
      of_two_texts(Type::Bool, [](Text text, Text part) { return text.ends_with(part); });
  functions["split_part"] = define_split_part;
}

}  // namespace quern::detail
