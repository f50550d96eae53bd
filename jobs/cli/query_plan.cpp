// A step of a Dataset throws at once if it does not fit, and runs nothing. So the way to learn what
// kind of expression the user wrote is to try it in a step.

#include "cli/query_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "quern/error.h"

namespace quern::cli {
namespace {

/// Makes the selection of a query, with any list of columns.
using Selector = std::function<Dataset(const std::string& columns)>;

template <class Make>
auto step(std::string_view option, const Make& make) {
  try {
    return make();
  } catch (const Error& error) {
    throw error.at(option);
  }
}

bool fits(const std::function<void()>& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error&) {
    return false;
  }
}

Dataset filtered(const Dataset& rows, std::string_view option, const std::string& condition) {
  return condition.empty() ? rows : step(option, [&] { return rows.where(condition); });
}

Dataset joined_input(Context& context, const Query& query) {
  step("--join", [&] { check_input(query.right_reading); });
  Dataset left = read(context, query.inputs, query.reading);
  if (query.join.empty()) {
    return left;
  }
  const Dataset right =
      step("--join", [&] { return read(context, query.join, query.right_reading); });
  return step("--on",
              [&] { return left.join(right, query.on, {query.how.value_or(JoinKind::Inner)}); });
}

Selector choose_selector(const Dataset& rows, const Query& query) {
  Dataset ordered = rows;
  if (!query.along.empty()) {
    step("--along", [&] { return rows.over("", query.along).select("*"); });
    ordered = rows.order_by(query.along);
  }
  if (!query.group_by.empty()) {
    const Grouped groups = ordered.group_by(query.group_by);
    step("--group-by", [&] { return groups.aggregate("*"); });
    return [groups](const std::string& columns) { return groups.aggregate(columns); };
  }
  if (query.over.empty() && (query.along.empty() || fits([&] { ordered.select(query.select); }))) {
    return [ordered](const std::string& columns) { return ordered.select(columns); };
  }
  const Series series = rows.over(query.over, query.along);
  step("--over", [&] { return series.select("*"); });
  return [series](const std::string& columns) { return series.select(columns); };
}

struct OrderKey {
  std::string expression;
  std::string direction;  ///< "asc" or "desc", in any case, or empty
};

OrderKey parse_key(std::string text) {
  constexpr const char* spaces = " \t\r\n";
  text.erase(0, text.find_first_not_of(spaces));
  std::size_t end = text.find_last_not_of(spaces) + 1;
  while (!fits([&] { check_syntax(text.substr(0, end)); })) {
    end = text.find_last_of("adAD", end - 1);  // where the direction starts
  }
  return {text.substr(0, text.find_last_not_of(spaces, end - 1) + 1), text.substr(end)};
}

// `text` is well formed. A comma ends an item unless it is within brackets or quotes.
std::vector<std::string> split_items(const std::string& text, Clause clause) {
  std::vector<std::string> items;
  for (std::size_t begin = 0, end = 0; end < text.size();) {
    end = std::min(text.find(',', end + 1), text.size());
    if (const std::string item = text.substr(begin, end - begin);
        fits([&] { check_syntax(item, clause); })) {
      items.push_back(item);
      begin = end + 1;
    }
  }
  return items;
}

// Only a plain selection passes rows on as it reads them. Aggregates cannot stand beside `*`.
bool is_plain(const Dataset& rows, const Query& query) {
  return query.group_by.empty() && query.over.empty() && query.along.empty() &&
         fits([&] { rows.select(query.select + ", *"); });
}

// Such a key is computed beside the selection, where a name is the input's. If it uses one that the
// selection gives to something else, a second column of that name makes it fail to bind.
void check_hidden_key(const std::string& key, const Dataset& rows, const Selector& select,
                      const Query& query) {
  if (is_plain(rows, query)) {
    rows.where("(" + key + ") is null");  // An aggregate would leave one row.
  }
  select(query.select + ", " + key);
  for (const std::string& item :
       split_items(query.group_by.empty() ? query.select : "", Clause::Columns)) {
    const bool has_alias =
        !fits([&] { check_syntax(item); }) && item.find_first_not_of(" *") != std::string::npos;
    const std::string name = has_alias ? select(item).schema().back().name : "";
    if (has_alias && fits([&] { rows.over("", "input_order()").select(key); }) && !fits([&] {
          rows.select("*, 0 as " + quote_name(name)).over("", "input_order()").select(key);
        })) {
      throw Error(
          in_quotes(name) +
              " is a name that --select gives, but this key also needs columns that it leaves out",
          "select the key under a name of its own");
    }
  }
}

// A key that needs more than the selected columns is selected too, and dropped after the sort.
Dataset sorted(const Dataset& rows, const Dataset& selected, const Selector& select,
               const Query& query) {
  if (fits([&] { selected.order_by(query.order_by); })) {
    return selected.order_by(query.order_by);
  }
  std::vector<std::string> names;
  for (const Field& field : selected.schema()) {
    names.push_back(quote_name(field.name));
  }
  const std::string shown = fmt::to_string(fmt::join(names, ", "));
  std::string columns = query.select;
  std::vector<std::string> keys;
  for (const std::string& item : split_items(query.order_by, Clause::Order)) {
    OrderKey key = parse_key(item);
    const std::string name = quote_name(key.expression);

    if (fits([&] { selected.where("(" + key.expression + ") is null"); })) {
      selected.order_by(key.expression);  // refuses a constant, and a place past the last column
    } else if (std::ranges::count(names, name) != 0) {
      key.expression = name;
    } else {
      check_hidden_key(key.expression, rows, select, query);
      columns = fmt::format("{}, {} as {}", columns, key.expression, name);
      names.push_back(name);
      key.expression = name;
    }
    keys.push_back(key.expression + (key.direction.empty() ? "" : " ") + key.direction);
  }
  return filtered(select(columns), "--having", query.having)
      .order_by(fmt::to_string(fmt::join(keys, ", ")))
      .select(shown);
}

}  // namespace

Job::Plan plan_query(Context& context, const Query& query) {
  const Dataset rows = filtered(joined_input(context, query), "--where", query.where);
  const Selector select = choose_selector(rows, query);
  const Dataset selected =
      filtered(step("--select", [&] { return select(query.select); }), "--having", query.having);
  const Dataset result = query.order_by.empty() ? selected : step("--order-by", [&] {
    return sorted(rows, selected, select, query);
  });
  return {query.limit ? result.limit(*query.limit) : result,
          is_plain(rows, query) && query.order_by.empty() ? Job::Rows::WhileReading
                                                          : Job::Rows::AfterReading};
}

}  // namespace quern::cli
