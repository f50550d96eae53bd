#pragma once

#include <array>

#include "kernels/time/date_spelling.h"

namespace quern::detail {

/// Dates that do not show by their spelling which part comes first.
class OrderEvidence {
 public:
  void add(const SpeltMoment& moment);

  /// Whether every date exists in this order.
  bool allows(DateOrder order) const { return !is_refuted_[static_cast<std::size_t>(order)]; }
  DateOrder of_separated_dates() const;
  DateOrder of_digits() const;

 private:
  double travel(DateOrder order) const { return travel_[static_cast<std::size_t>(order)]; }

  std::array<bool, date_orders.size()> is_refuted_{};
  std::array<double, date_orders.size()> travel_{};  // in days, from each date to the next
  SpeltMoment last_;
};

}  // namespace quern::detail
