#include "stocks/calendar.h"

#include <fmt/format.h>

#include "quern/clock.h"
#include "quern/read.h"
#include "stocks/names.h"

namespace quern::stocks::detail {
namespace {

// The columns are the date, the open and the close, as text. A file of dates alone has whole days.
Batch read_stretches(Context& context, const std::string& path,
                     const std::vector<std::string>& date_formats) {
  const Schema schema = read(context, {path}, {.date_formats = date_formats}).schema();
  const std::optional<Field> date = column_named_for(Role::Time, schema);
  const std::optional<Field> open = column_named_for(Role::Open, schema);
  const std::optional<Field> close = column_named_for(Role::Close, schema);
  if (!date || (schema.size() != 1 && !(open && close))) {
    throw Error("a calendar has the columns date, open and close, and not " + list_fields(schema));
  }
  ReadOptions options{.types = {{date->name, Type::Date}}, .date_formats = date_formats};
  std::string columns = fmt::format("cast({} as text)", quote_name(date->name));
  for (const std::optional<Field>& time : {open, close}) {
    if (time) {  // 24:00 is text.
      options.types.emplace(time->name, time->type == Type::Text ? Type::Text : Type::Time);
    }
    columns += time ? fmt::format(", nullif(trim(cast({} as text)), '')", quote_name(time->name))
                    : ", '00:00'";
  }
  return collect(read(context, {path}, options).select(columns));
}

std::string spelt(const Batch& rows) {
  std::string text;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (rows[1].is_null(row) && rows[2].is_null(row)) {
      continue;  // A holiday may have a row.
    }
    const std::string entry =
        fmt::format("{} {}-{}", rows[0].text(row), rows[1].text(row), rows[2].text(row));
    if (rows[0].is_null(row) ||
        !parse_hours(fmt::format("{}-{}", rows[1].text(row), rows[2].text(row)))) {
      throw Error(in_quotes(entry) + " is not a date with an open and a close",
                  "write a row like 2024-05-06,09:30,16:00");
    }
    text += (text.empty() ? "" : ", ") + entry;
  }
  if (parse_calendar(text).empty()) {
    throw Error("the calendar has no day of trading");
  }
  return text;
}

}  // namespace

std::string read_calendar(Context& context, const std::string& path,
                          const std::vector<std::string>& date_formats) {
  try {
    return spelt(read_stretches(context, path, date_formats));
  } catch (const Error& error) {
    throw error.at(Setting{"calendar"});
  }
}

}  // namespace quern::stocks::detail
