#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quern/schema.h"
#include "quern/stocks/prices.h"

namespace quern::stocks::detail {

std::vector<Role> all_roles();

/// `name` as names are compared: in lower case, without spaces and punctuation but "%".
std::string plain_name(std::string_view name);

/// The column whose name ranks first among vendors' names for `role`. A tie is an error.
std::optional<Field> column_named_for(Role role, const Schema& schema);

/// Likewise the column whose name says that it is the time of day beside a date.
std::optional<Field> time_of_day_column(const Schema& schema);

/// Whether a column has one of those names for a time, or one that only has to do with times.
bool is_named_for_time(const Field& field);
bool mentions_time(const Field& field);
/// As `hour` and `ms_of_day` do, which hold a time in no spelling that is read as one.
bool mentions_unit_of_time(const Field& field);
/// As `updated_at` is, whose times are not those of the prices.
bool is_named_for_other_event(const Field& field);

bool mentions_security(const Field& field);
bool is_named_for_exchange(const Field& field);

/// In these columns a minus flags a quote in place of a trade, and 0 is no price.
bool is_crsp_price(std::string_view column);

/// The one column of `candidates`, if there is any. More are an error that shows `--role`.
std::optional<Field> only_candidate(Role role, const Schema& candidates);

}  // namespace quern::stocks::detail
