#include "stocks/study/market_days.h"

#include <fmt/format.h>

#include <memory>

namespace quern::stocks::detail {
namespace {

class CalendarDays final : public Source {
 public:
  explicit CalendarDays(const Prices& prices) : text_(prices.hours()) {
    for (const Session& session : prices.calendar()) {
      if (days_.empty() || days_.back() != session.day) {
        days_.push_back(session.day);
      }
    }
  }

  Schema schema() const override { return {{"date", Type::Date}}; }
  std::uint64_t size() const override { return days_.size(); }
  std::string fingerprint() const override { return text_; }
  std::string describe() const override { return "a calendar"; }

  void read(Split split, Scan& scan) const override {
    emit_rows(schema(), scan, [&](BatchBuilder& out) {
      for (std::uint64_t i = split.begin; i < split.end; ++i) {
        out.add({days_[i]});
      }
    });
  }

 private:
  std::string text_;
  std::vector<std::int64_t> days_;
};

Dataset days_of_most(const Dataset& rows, const std::string& has_close) {
  const Dataset spans =
      rows.group_by("symbol").aggregate("min(date) as first, max(date) as last").keep();
  return rows.group_by("date")
      .aggregate(fmt::format("count_if({}) as closes, 0 as come, 0 as gone", has_close))
      .union_all(spans.select("first as date, 0 as closes, 1 as come, 0 as gone"))
      .union_all(spans.select("last as date, 0 as closes, 0 as come, 1 as gone"))
      .group_by("date")
      .aggregate("sum(closes) as closes, sum(come) as come, sum(gone) as gone")
      .over("", "date")
      .select("date, 2 * closes > cumsum(come - gone) + gone as is_open")
      .where("is_open");
}

}  // namespace

Dataset market_days(const Prices& prices, const Dataset& rows, const std::string& has_close) {
  const Dataset days = prices.calendar().empty()
                           ? days_of_most(rows, has_close)
                           : read(prices.context(), std::make_shared<CalendarDays>(prices));
  return days.over("", "date").select("date, row_number() as day").keep();
}

Daily daily_closes(const Prices& prices) {
  prices.expect_dates();
  const Role role = prices.close_role();
  const std::string close(role_name(role));
  Dataset rows = prices.all_rows({role}, prices.date() + " as date");
  if (prices.time_name() == "date" && prices.options().duplicates == Duplicates::Refuse) {
    rows = rows.select("symbol, date, " + close + " as close");
  } else {
    rows = prices.aggregate(rows, "date", "last(" + close + ", time) as close");
  }
  rows = prices.calendar().empty() ? rows.keep() : rows;
  return {rows, market_days(prices, rows, "close is not null")};
}

Dataset present_closes(const Prices& prices, const Dataset& closes) {
  return closes.require("close is not null", fmt::format("no {}", role_name(prices.close_role())));
}

// A date that counts market days lets a span of time count them too.
Dataset along_market_days(const Prices& prices, const Daily& daily, const std::string& columns) {
  const Dataset rows =
      present_closes(prices, daily.closes)
          .join(daily.days, "date", {JoinKind::Left})
          .select("*, day is null as is_closed, coalesce(date '1970-01-01' + day, date) as place");
  return prices.follow(rows, "symbol, is_closed", "place", columns, "date");
}

}  // namespace quern::stocks::detail
