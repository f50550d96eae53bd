#include "typing/order_evidence.h"

#include <cmath>
#include <utility>

namespace quern::detail {

void OrderEvidence::add(const SpeltMoment& moment) {
  for (std::size_t i = 0; i < date_orders.size(); ++i) {
    const auto [day, before] = std::pair(moment.readings[i], last_.readings[i]);
    is_refuted_[i] = is_refuted_[i] || !day;
    travel_[i] += day && before ? std::fabs(static_cast<double>(*day - *before)) : 0;
  }
  last_ = moment;
}

// 25/03/24 could also be in 2025. That is rare, but it is ruled out only if the dates would then
// lie further apart.
DateOrder OrderEvidence::of_separated_dates() const {
  if (allows(DateOrder::DayFirst) == allows(DateOrder::MonthFirst)) {
    return !allows(DateOrder::DayFirst) && allows(DateOrder::YearFirst) ? DateOrder::YearFirst
                                                                        : DateOrder::Unknown;
  }
  const DateOrder order = allows(DateOrder::DayFirst) ? DateOrder::DayFirst : DateOrder::MonthFirst;
  return !allows(DateOrder::YearFirst) || travel(order) < travel(DateOrder::YearFirst)
             ? order
             : DateOrder::Unknown;
}

DateOrder OrderEvidence::of_digits() const {
  for (const DateOrder rival : {DateOrder::DayFirst, DateOrder::MonthFirst}) {
    if (allows(rival) &&
        (!allows(DateOrder::YearFirst) || travel(rival) < travel(DateOrder::YearFirst))) {
      return DateOrder::Unknown;
    }
  }
  return DateOrder::YearFirst;
}

}  // namespace quern::detail
