#include "stocks/periods.h"

#include <fmt/format.h>

#include <cmath>

#include "quern/error.h"

namespace quern::stocks::detail {

Period check_every(const std::string& every, std::string_view what) {
  const std::optional<Period> period = parse_period(every);
  if (!period || (!period->is_below_a_day() && period->nanos % day_nanos != 0)) {
    throw Error::usage(
        every.empty() ? fmt::format("the length of a {} is needed", what)
                      : fmt::format("{} is not a {}'s length", in_quotes(every), what),
        "give " + setting("every") + " a period such as 30s, 5m, 1h, 1d, 1w, 1mo or 1y");
  }
  return *period;
}

Period check_days(const std::string& every) {
  const std::optional<Period> period = parse_period(every);
  if (!period || period->nanos % day_nanos != 0) {
    throw Error::usage(every.empty() ? "the length of a period is needed"
                                     : in_quotes(every) + " is not a period of whole days",
                       "give " + setting("every") +
                           " one such as 1d, 1w, 1mo, 3mo or 1y; m is minutes, and mo is months");
  }
  return *period;
}

void check_span(const std::string& span, const std::string& option) {
  const std::optional<Period> period = parse_period(span, 0);
  if (!span.empty() && (!period || period->months != 0)) {
    throw Error::usage(in_quotes(span) + " is not a " + option,
                       "give " + setting(option) + " a span such as 250ms, 5s, 1m or 1d");
  }
}

void check_hours(const std::string& hours) {
  if (!hours.empty() && !parse_hours(hours)) {
    throw Error::usage(in_quotes(hours) + " is not a range of hours", "write it like 09:30-16:00")
        .at(Setting{"hours"});
  }
}

void check_risk_free(double yearly_rate) {
  if (!(std::abs(yearly_rate) < 1)) {
    throw Error::usage("the rate must lie between -1 and 1", "write 4% as 0.04")
        .at(Setting{"risk_free"});
  }
}

double per_period(double yearly_rate, double periods) {
  return std::expm1(std::log1p(yearly_rate) / periods);
}

}  // namespace quern::stocks::detail
