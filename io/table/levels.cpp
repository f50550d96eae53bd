#include "table/levels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>

#include "exec/engine.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "kernels/format_value.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

using Kind = Level::Kind;

// Part of the format, so it must never change.
std::uint64_t hash_of(const Column& values, std::size_t row) {
  if (values.is_null(row)) {
    return 0;
  }
  if (values.type() == Type::Text) {
    return XXH3_64bits(values.text(row).data(), values.text(row).size());
  }
  const std::uint64_t word = values.type() == Type::Float64
                                 ? std::bit_cast<std::uint64_t>(values.floats()[row] + 0.0)
                                 : Storage::words(values)[row];
  return XXH3_64bits(&word, sizeof word);
}

/// Finds the number of a value's part, at a level that is not by value.
class PartFinder {
 public:
  explicit PartFinder(const Level& level)
      : level_(level),
        values_(level.values.size(), {share(level.values)}),
        order_(sort_rows(values_, key_)) {}

  /// Negative if it has none.
  std::int64_t find(const Batch& in, std::size_t row) const {
    if (level_.kind == Kind::Hash) {
      return static_cast<std::int64_t>(hash_of(in[0], row) % level_.count);
    }
    const auto compare = [&](std::uint32_t value) {
      return compare_rows(values_, value, in, row, key_);
    };
    const auto above = std::ranges::partition_point(
        order_, [&](std::uint32_t value) { return compare(value) <= 0; });
    const std::int64_t passed = above - order_.begin();
    switch (level_.kind) {
      case Kind::Range: return above == order_.end() ? -1 : passed - 1;
      case Kind::List:
        return passed != 0 && compare(above[-1]) == 0 ? level_.groups[above[-1]] : -1;
      default: return passed;
    }
  }

 private:
  Level level_;
  SortKeys key_ = leading_keys(1);
  Batch values_;
  RowList order_;
};

std::string shown(const Column& values, std::size_t row) {
  constexpr std::size_t longest_plain = 40;
  const std::string text = values.is_null(row) ? "null" : value_text(values, row);
  const bool is_odd = values.type() == Type::Text && !values.is_null(row) &&
                      (text.empty() || text == "null" || text.size() > longest_plain ||
                       text.find_first_of(" ,") != std::string::npos);
  return is_odd ? in_quotes(text) : printable(text);
}

std::string part_name(const Level& level, const Column& key) {
  if (level.kind == Kind::Value) {
    return "= " + shown(key, 0);
  }
  const auto part = static_cast<std::size_t>(key.ints()[0]);
  if (level.kind == Kind::Hash) {
    return fmt::format("hashed to {} of {}", part, level.count);
  }
  std::vector<std::string> words;
  if (level.kind == Kind::List) {
    for (std::size_t row = 0; row < level.groups.size(); ++row) {
      if (level.groups[row] == key.ints()[0]) {
        words.push_back(shown(level.values, row));
      }
    }
    return fmt::format("in ({})", fmt::join(words, ", "));
  }
  const std::size_t end = level.kind == Kind::Range ? part + 1 : part;
  if (end > 0) {
    words.push_back("from " + shown(level.values, end - 1));
  }
  if (end < level.values.size()) {
    words.push_back("below " + shown(level.values, end));
  }
  return words.empty() ? "of any value" : fmt::to_string(fmt::join(words, " and "));
}

std::string plain_word(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string word;
  for (const char c : text.substr(0, longest)) {
    const bool is_plain = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') ||
                          (c >= 'a' && c <= 'z') || (!word.empty() && (c == '-' || c == '.'));
    word += is_plain ? c : '_';
  }
  return word.substr(0, word.find_last_not_of('_') + 1);
}

}  // namespace

ExprPtr bind_level(Engine& engine, const Schema& schema, const Level& level) {
  const ExprPtr value = engine.row_binder(schema).bind(parse_expression(level.expression));
  return level.type == Type::Float64 && value->type == Type::Int64 ? cast_expr(value, level.type)
                                                                   : value;
}

ExprPtr level_key(const Level& level, const ExprPtr& value) {
  if (level.kind == Kind::Value) {
    return value;
  }
  const auto kernel = [finder = PartFinder(level), spec = level_spec(level)](const Batch& in,
                                                                             Faults& faults) {
    std::int64_t part = -1;
    return tabulate(Type::Int64, in.rows(), [&, key = leading_keys(1)](std::size_t row) {
      part = row != 0 && compare_rows(in, row, in, row - 1, key) == 0 ? part : finder.find(in, row);
      return part >= 0 ? part
                       : add_fault(faults, row,
                                   fmt::format("{} is in no partition of {}", shown(in[0], row),
                                               printable(spec)));
    });
  };
  return call_expr(Digester().add(level_spec(level)).add(level.values).digest().text(), Type::Int64,
                   level_spec(level), {value}, kernel, depends_on_all);
}

// A value goes to the part in which the middle of its rows falls.
void balance(Level& level, const Dataset& rows) {
  const Batch starts = collect(
      rows.select(fmt::format("({}) as v", level.expression))
          .group_by("v")
          .aggregate("count(*) as n")
          .over("", "v")
          .select(fmt::format("v, floor((cumsum(n) - n / 2) / sum(n) * {}) as part", level.count))
          .group_by("part")
          .aggregate("min(v) as start"));
  level.awaits_cuts = starts.rows() == 0 || starts[1].is_null(0);
  level.type = starts[1].type();
  level.values = Column(level.type);
  for (std::size_t row = 1; row < starts.rows() && !starts[1].is_null(row); ++row) {
    level.values.append(starts[1], row, 1);
  }
}

std::string partition_name(const TableDefinition& definition, const Batch& key) {
  std::vector<std::string> names;
  names.reserve(definition.levels.size());
  for (const Level& level : definition.levels) {
    names.push_back(printable(level.expression) + " " + part_name(level, key[names.size()]));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string partition_phrase(const TableDefinition& definition, const Batch& key) {
  return definition.levels.empty() ? "the table"
                                   : "the partition " + partition_name(definition, key);
}

std::string partition_folder(const TableDefinition& definition, const Batch& key) {
  std::string folder;
  for (std::size_t i = 0; i < definition.levels.size(); ++i) {
    folder += fmt::format("{}={}/", plain_word(definition.levels[i].expression),
                          key[i].is_null(0) ? "null" : plain_word(value_text(key[i], 0)));
  }
  return folder;
}

}  // namespace quern::detail
