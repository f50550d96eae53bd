#include "api/bind/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "columns/names.h"
#include "columns/offsets.h"
#include "expr/binder.h"
#include "quern/syntax.h"

namespace quern::detail {
namespace {

bool is_in_reach(const Names::Entry& entry, const Syntax& syntax) {
  return syntax.table.empty() ? !entry.needs_table : equal_ignoring_case(entry.table, syntax.table);
}

Error no_such_table(const Names& names, const Syntax& syntax) {
  std::set<std::string> tables;
  for (const Names::Entry& entry : names.entries) {
    tables.insert(entry.table);
  }
  tables.erase("");
  std::string hint = suggest(syntax.table, {tables.begin(), tables.end()});
  if (hint.empty()) {
    hint = tables.empty()
               ? "a name with a dot needs double quotes"
               : "the tables here are " + printable(fmt::to_string(fmt::join(tables, ", ")));
  }
  return syntax.point_at(Error("there is no table " + in_quotes(syntax.table), hint));
}

[[noreturn]] void fail_as_ambiguous(const Syntax& syntax, const Names::Entry& a,
                                    const Names::Entry& b) {
  const auto in_full = [&](const Names::Entry& entry) {
    return printable(quote_name(entry.table) + "." +
                     (entry.is_hidden ? entry.name : quote_name(entry.name)));
  };
  const std::string name = in_quotes(syntax.kind == Syntax::Kind::Name ? syntax.text : a.name);
  throw syntax.point_at(
      a.table == b.table || a.table.empty() || b.table.empty()
          ? Error(
                fmt::format("{} could be column {} or column {}", name, a.column + 1, b.column + 1),
                "give them names that differ")
          : Error(name + " is ambiguous", fmt::format("write {} or {}", in_full(a), in_full(b))));
}

}  // namespace

Names::Names(const Schema& schema, const std::string& table) {
  for (const Field& field : schema) {
    entries.push_back({table, field.name, entries.size(), field.hidden});
  }
}

const Names::Entry* Names::find(const Syntax& syntax) const {
  return syntax.kind == Syntax::Kind::Name   ? find_name(syntax)
         : syntax.kind == Syntax::Kind::Call ? find_offered(syntax)
                                             : nullptr;
}

// Within one table, an exact match wins.
const Names::Entry* Names::find_name(const Syntax& name) const {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries) {
    if (is_in_reach(entry, name) && equal_ignoring_case(entry.name, name.text)) {
      found.push_back(&entry);
    }
  }
  const auto exact = std::ranges::find(found, name.text, &Entry::name);
  if (const Entry* best = exact != found.end() ? *exact : nullptr) {
    std::erase_if(found, [&](const Entry* entry) {
      return entry->table == best->table && entry->name != name.text;
    });
  }
  if (found.size() > 1) {
    fail_as_ambiguous(name, *found[0], *found[1]);
  }
  return found.empty() ? nullptr : found[0];
}

const Names::Entry* Names::find_offered(const Syntax& call) const {
  if (call.text == "utc_offset" && call.arguments.size() == 1) {
    const Entry* instants =
        call.arguments[0].kind == Syntax::Kind::Name ? find(call.arguments[0]) : nullptr;
    const auto offsets = instants != nullptr ? offsets_of(instants->column) : std::nullopt;
    return offsets ? &*std::ranges::find(entries, *offsets, &Entry::column) : nullptr;
  }
  const Entry* found = nullptr;
  for (std::size_t i = 0; call.arguments.empty() && i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (entry.is_hidden && is_in_reach(entry, call) && entry.name == call.text + "()") {
      if (found != nullptr && (call.source->is_sql || found->table != entry.table)) {
        fail_as_ambiguous(call, *found, entry);
      }
      found = found != nullptr ? found : &entry;
    }
  }
  return found;
}

std::optional<std::size_t> Names::offsets_of(std::size_t column) const {
  for (const Entry& own : entries) {
    if (own.column != column || own.is_hidden) {
      continue;
    }
    const std::string name = offsets_field(own.name).name;
    for (const Entry& entry : entries) {
      if (entry.is_hidden && entry.table == own.table && entry.name == name) {
        return entry.column;
      }
    }
  }
  return std::nullopt;
}

bool Names::has_table(const std::string& table) const {
  return std::ranges::any_of(
      entries, [&](const Entry& entry) { return equal_ignoring_case(entry.table, table); });
}

Error Names::missing(const Syntax& name, const std::vector<std::string>& more) const {
  if (!name.table.empty() && !has_table(name.table)) {
    return no_such_table(*this, name);
  }
  Schema reachable;
  std::vector<std::string> candidates = name.table.empty() ? more : std::vector<std::string>();
  for (const Entry& entry : entries) {
    if (is_in_reach(entry, name)) {
      reachable.push_back({entry.name, Type::Null, entry.is_hidden});
      candidates.push_back(entry.name);
    }
  }
  const std::string suggestion = suggest(name.text, candidates);
  const std::string all = list_fields(reachable);
  return at_name(name,
                 Error("there is no column " + in_quotes(name.text),
                       !suggestion.empty() || all.empty() ? suggestion : "the columns are " + all));
}

void Names::expand_star(const Item& star, std::vector<Item>& out) const {
  if (!star.syntax.table.empty() && !has_table(star.syntax.table)) {
    throw no_such_table(*this, star.syntax);
  }
  std::set<const Entry*> excluded;
  for (Syntax name : star.syntax.arguments) {
    name.table = name.table.empty() ? star.syntax.table : name.table;
    const std::size_t before = excluded.size();
    for (const Entry& entry : entries) {
      const auto is_exact_beside = [&](const Entry& other) {
        return other.table == entry.table && other.name == name.text && other.name != entry.name;
      };
      if (name.source->is_sql && is_in_reach(entry, name) &&
          equal_ignoring_case(entry.name, name.text) &&
          std::ranges::none_of(entries, is_exact_beside)) {
        if (!is_in_reach(entry, star.syntax)) {
          throw name.point_at(Error("this is not one of the columns of the *",
                                    "after using, leave out the table's name"));
        }
        excluded.insert(&entry);  // of every table
      }
    }
    if (excluded.size() == before) {
      excluded.insert(find(name) != nullptr ? find(name) : throw missing(name));
    }
  }
  Syntax name = star.syntax;
  name.kind = Syntax::Kind::Name;
  name.arguments.clear();
  for (const Entry& entry : entries) {
    if (!entry.is_hidden && is_in_reach(entry, star.syntax) && !excluded.contains(&entry)) {
      name.text = entry.name;
      name.column = entry.column;
      out.push_back({name, ""});
    }
  }
}

std::vector<Item> Names::expand_stars(const std::vector<Item>& items) const {
  std::vector<Item> expanded;
  for (const Item& item : items) {
    item.syntax.kind == Syntax::Kind::Star ? expand_star(item, expanded) : expanded.push_back(item);
  }
  if (expanded.empty() && !items.empty() &&
      (!items[0].syntax.arguments.empty() || items[0].syntax.source->is_sql)) {
    throw items[0].syntax.point_at(Error("this leaves no column"));
  }
  return expanded;
}

}  // namespace quern::detail
