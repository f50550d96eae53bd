#include "formats/records/converters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr auto item_types = std::to_array<ItemType>({
    {"CHAR", Type::Text},
    {"INT1", Type::Int64, 8, INT8_MIN, INT8_MAX},
    {"INT2", Type::Int64, 16, INT16_MIN, INT16_MAX},
    {"INT4", Type::Int64, 32, INT32_MIN, INT32_MAX},
    {"INT8", Type::Int64, 64, INT64_MIN, INT64_MAX},
    {"UINT1", Type::Int64, 16, 0, UINT8_MAX},
    {"UINT2", Type::Int64, 32, 0, UINT16_MAX},
    {"UINT4", Type::Int64, 64, 0, UINT32_MAX},
    {"UINT8", Type::Int64, 64, 0, INT64_MAX},
    {"REAL4", Type::Float64, 32},
    {"REAL8", Type::Float64},
});

constexpr auto assertions = std::to_array<Assertion>({
    {"ISNOTNULL", "v is not null", true},
    {"ISNOTNEGATIVE", "v >= 0"},
    {"ISPOSITIVE", "v >= 0"},
    {"ISNEGATIVE", "v < 0"},
    {"ISNOTNAN", "v is not null", false, true},
    {"ISNOTINF", "v between -1.7976931348623157e308 and 1.7976931348623157e308"},
});

constexpr auto converters = std::to_array<Converter>({
    {"ADD", "n", "v + a", 'n', true},
    {"SUBTRACT", "n", "v - a", 'n', true},
    {"MULTIPLY", "n", "v * a", 'n', true},
    {"DIVIDE", "n", "v / a", 'n', true},
    {"MADD", "nn", "v * a + b"},
    {"POWER", "n", "pow(v, a)"},
    {"SQRT", "", "sqrt(v)"},
    {"FLOOR", "", "floor(v)"},
    {"PERIODICBOUND", "n", "case when v % a < 0 then v % a + a else v % a end"},
    {"ISEQ", "cc", "cast(a = b as int64)", 'v'},
    {"ISNE", "cc", "cast(a <> b as int64)", 'v'},
    {"ISGT", "cc", "cast(a > b as int64)", 'v'},
    {"ISGE", "cc", "cast(a >= b as int64)", 'v'},
    {"ISLT", "cc", "cast(a < b as int64)", 'v'},
    {"ISLE", "cc", "cast(a <= b as int64)", 'v'},
    {"IFTHEN", "nv", "case when a <> 0 then b else v end", 'v'},
    {"IFTHENELSE", "nvv", "case when a <> 0 then b else c end", 'v'},
    {"SET", "v", "a", 'v'},
    {"POSTSET", "v", "a", 'v', false, true},
    {"CONCAT", "tt", "a || b", 't'},
    {"3CONCAT", "ttt", "a || b || c", 't'},
    {"TRIM", "", "trim(v)", 't'},
    {"CAPITALIZE", "", "upper(v)", 't'},
});

bool drop_prefix(std::string_view& name, std::string_view prefix) {
  const bool has_it = equal_ignoring_case(name.substr(0, prefix.size()), prefix);
  name.remove_prefix(has_it ? prefix.size() : 0);
  return has_it;
}

// With no `kind` to complain of, it returns a null pointer for an unknown name.
template <class Table>
const Table::value_type* find(const Table& table, std::string_view name, std::string_view kind) {
  std::vector<std::string> names;
  for (const auto& entry : table) {
    if (equal_ignoring_case(entry.name, name)) {
      return &entry;
    }
    names.emplace_back(entry.name);
  }
  if (kind.empty()) {
    return nullptr;
  }
  const std::string suggestion = suggest(name, names);
  throw Error(fmt::format("there is no {} {}", kind, in_quotes(name)),
              suggestion.empty() ? fmt::format("the {}s are {}", kind, fmt::join(names, ", "))
                                 : suggestion);
}

}  // namespace

const ItemType& item_type_named(std::string_view name) { return *find(item_types, name, "type"); }

const Converter& converter_named(std::string_view name) {
  drop_prefix(name, "CONV_");
  return *find(converters, name, "converter");
}

const Assertion* assertion_named(std::string_view name) {
  const bool is_meant = drop_prefix(name, "ASRT_");
  return find(assertions, name, is_meant ? "assertion" : "");
}

}  // namespace quern::detail
