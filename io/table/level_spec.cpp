// Levels as users write them: KIND:EXPR[:ARG].

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "expr/syntax/syntax.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"
#include "shuffle/sort.h"
#include "table/levels.h"

namespace quern::detail {
namespace {

using Kind = Level::Kind;

constexpr std::string_view null_item = "\\N";
constexpr std::int64_t most_parts = 65536;
constexpr std::array<std::string_view, 5> examples = {"value:year(date)", "range:close:0,10,100",
                                                      "list:venue:A|B,C", "hash:symbol:8",
                                                      "balanced:symbol:8"};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(separator, begin);
    items.push_back(trim_spaces(text.substr(begin, end - begin)));
  }
  return items;
}

// The first colon outside quotes.
std::size_t end_of_expression(std::string_view text) {
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quote == 0 && text[i] == ':') {
      return i;
    }
    if (text[i] == quote) {
      quote = 0;
    } else if (quote == 0 && (text[i] == '\'' || text[i] == '"')) {
      quote = text[i];
    }
  }
  return text.size();
}

bool mentions_today(const Syntax& syntax) {
  return (syntax.kind == Syntax::Kind::Call && syntax.text == "today") ||
         std::ranges::any_of(syntax.arguments, mentions_today);
}

// The level less its values, and the text of those.
std::pair<Level, std::string_view> parse(std::string_view spec) {
  const std::string_view name = trim_spaces(spec.substr(0, spec.find(':')));
  const auto* kind = std::ranges::find(level_kind_names, lower(name));
  if (kind == level_kind_names.end() || spec.find(':') == std::string_view::npos) {
    throw Error::usage(in_quotes(spec) + " is not KIND:EXPR[:ARG]",
                       fmt::format("write it like {}", fmt::join(examples, " or ")));
  }
  const auto index = static_cast<std::size_t>(kind - level_kind_names.begin());
  spec.remove_prefix(spec.find(':') + 1);
  const std::size_t end = end_of_expression(spec);
  Level level{static_cast<Kind>(index), std::string(trim_spaces(spec.substr(0, end)))};
  const std::string hint = fmt::format("write it like {}", examples[index]);
  if (mentions_today(parse_expression(level.expression))) {
    throw Error::usage("a partition must follow from a row's columns, and not from today()",
                       "store the day as a column, with " + setting("constant"));
  }
  if ((level.kind == Kind::Value) != (end == spec.size())) {
    throw Error::usage(fmt::format("{} takes {} argument after its expression", *kind,
                                   level.kind == Kind::Value ? "no" : "an"),
                       hint);
  }
  const std::string_view argument = spec.substr(std::min(end + 1, spec.size()));
  if (level.kind == Kind::Hash || level.kind == Kind::Balanced) {
    const std::int64_t count = parse_integer(trim_spaces(argument)).value_or(0);
    if (count < 1 || count > most_parts) {
      throw Error::usage(fmt::format("the number of parts must be from 1 to {}", most_parts), hint);
    }
    level.count = static_cast<std::uint64_t>(count);
    level.awaits_cuts = level.kind == Kind::Balanced;
  }
  if (level.kind == Kind::Range && argument.find(',') == std::string_view::npos) {
    throw Error::usage("a range needs a start and an end", hint);
  }
  return {level, argument};
}

void read_values(Level& level, std::string_view argument) {
  std::vector<std::string_view> items;
  for (std::int64_t group = 0; const std::string_view text : split(argument, ',')) {
    for (const std::string_view item :
         level.kind == Kind::List ? split(text, '|') : std::vector{text}) {
      items.push_back(item);
      level.groups.resize(level.kind == Kind::List ? items.size() : 0, group);
    }
    ++group;
  }
  const auto is_float = [](std::string_view item) { return type_of_value(item) == Type::Float64; };
  level.type = level.type == Type::Int64 && std::ranges::any_of(items, is_float) ? Type::Float64
                                                                                 : level.type;
  if (level.type == Type::Null) {
    throw Error("the expression has no type, as its column has no values",
                "give one with " + setting("type"));
  }
  level.values = Column(level.type);
  for (const std::string_view item : items) {
    if (item == null_item) {
      level.values.append_null();
    } else if (level.type == Type::Text) {
      level.values.append_text(item);
    } else if (Column value(level.type, 1); parse_into(value, 0, item)) {
      level.values.append(value, 0, 1);
    } else {
      throw Error(why_not(level.type, item));
    }
  }
}

void check_values(const Level& level) {
  const Batch values(level.values.size(), {share(level.values)});
  const SortKeys key = leading_keys(1);
  if (key_starts(sorted(values, key), key).size() != values.rows()) {
    throw Error("a value is given twice");
  }
  if (level.kind == Kind::Range && (!std::ranges::is_sorted(sort_rows(values, key)) ||
                                    level.values.is_null(values.rows() - 1))) {
    throw Error("the cuts of a range must be values in ascending order");
  }
}

}  // namespace

void check_level(const std::string& spec) {
  try {
    parse(spec);
  } catch (const Error& error) {
    throw error.at(Setting{"partition"});
  }
}

Level define_level(Engine& engine, const Schema& schema, const std::string& spec) {
  try {
    auto [level, argument] = parse(spec);
    const ExprPtr value = bind_level(engine, schema, level);
    if (value->constant) {
      throw Error("the expression is a constant, not a column");
    }
    level.type = value->type;
    level.values = Column(level.type);
    if (level.kind == Kind::Range || level.kind == Kind::List) {
      read_values(level, argument);
      check_values(level);
    }
    return level;
  } catch (const Error& error) {
    throw error.at(Setting{"partition", std::string(spec)});
  }
}

std::string level_spec(const Level& level) {
  std::string spec = fmt::format("{}:{}", level_kind_names[static_cast<std::size_t>(level.kind)],
                                 level.expression);
  if (level.count != 0) {
    return fmt::format("{}:{}", spec, level.count);
  }
  for (std::size_t row = 0; row < level.values.size(); ++row) {
    const bool shares_part =
        row != 0 && level.kind == Kind::List && level.groups[row] == level.groups[row - 1];
    const char separator = shares_part ? '|' : ',';
    spec += row == 0 ? ':' : separator;
    spec += level.values.is_null(row) ? std::string(null_item) : value_text(level.values, row);
  }
  return spec;
}

}  // namespace quern::detail
