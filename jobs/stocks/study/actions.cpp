#include <fmt/format.h>

#include "quern/stocks/adjust.h"
#include "stocks/names.h"

namespace quern::stocks {
namespace {

void expect_no_percent(const Prices& actions, Role role) {
  if (actions.is_in_percent(role)) {
    throw Error(fmt::format("the {}s are in percent", role_name(role)),
                role == Role::Split ? "give new shares for one old, such as 1.05 for 5% more"
                                    : "give the amount for one share");
  }
}

}  // namespace

Dataset read_actions(Context& context, const std::vector<std::string>& inputs,
                     PriceOptions options) {
  return read_actions(context, Input{inputs}, std::move(options));
}

Dataset read_actions(Context& context, const Input& input, PriceOptions options) {
  // Beside an ex-date, a plain `date` is that of something else.
  const Dataset plain = input.open(context, options.read);
  for (const Field& field : plain.schema()) {
    if (const std::string name = detail::plain_name(field.name);
        name == "exdate" || name == "exdividenddate") {
      options.roles.emplace(Role::Time, field.name);
    }
  }
  const Prices actions(context, input, options);
  actions.expect_dates();
  std::vector<Role> roles;
  std::string columns = "symbol, date";
  for (const Role role : {Role::Split, Role::Dividend}) {
    if (actions.has(role)) {
      roles.push_back(role);
      expect_no_percent(actions, role);
    }
    columns +=
        fmt::format(", {} as {}", actions.has(role) ? role_name(role) : "cast(null as float64)",
                    role_name(role));
  }
  if (roles.empty()) {
    throw Error(
        "no column of the actions is named like a split or a dividend; the columns are " +
            list_fields(plain.schema()),
        "say which it is with " +
            mark({.name = "role", .value = "dividend=COLUMN", .input = options.read.input_name}));
  }
  return actions.all_rows(roles, actions.date() + " as date")
      .select(columns)
      .where(
          "assert(split >= 0, 'the split {} is negative', split) and assert(dividend >= 0, 'the "
          "dividend {} is negative', dividend)");
}

}  // namespace quern::stocks
