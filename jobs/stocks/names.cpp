// What vendors call the columns of a price file. docs/roles.md repeats the table.

#include "stocks/names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "quern/error.h"

namespace quern::stocks {
namespace {

struct RoleNames {
  Role role;
  std::string_view name;
  std::string_view columns;  // best first, separated by spaces
};

constexpr auto table = std::to_array<RoleNames>({
    {Role::Symbol, "symbol",
     "symbol stock_symbol ticker ticker_symbol trading_symbol sym ts_code stock_code security_id "
     "security instrument code 股票代码 证券代码 代码 name "
     "permno instrument_id secid conid figi isin cusip sedol ric gvkey contract pair "
     "sym_root tic permco stkcd tckr_symb wkn sc_code security_code security_name stock_id "
     "ticker_id symbol_id asset_id product_id stock asset coin company"},
    {Role::Time, "time",
     "date datetime trade_date trading_date trading_day timestamp time trade_time open_time "
     "gmt_time local_time datum 日期 交易日期 unix_time unix ts_event ex_date ex_dividend_date"},
    {Role::Open, "open",
     "open stock_price_open open_price opening_price price_open px_open 开盘价 开盘"},
    {Role::High, "high", "high stock_price_high high_price price_high px_high 最高价 最高"},
    {Role::Low, "low", "low stock_price_low low_price price_low px_low 最低价 最低"},
    {Role::Close, "close",
     "close stock_price_close close_price closing_price price_close close/last px_last last "
     "last_price 收盘价 收盘"},
    {Role::AdjClose, "adj_close",
     "adj_close stock_price_adj_close adjusted_close adj_close_price close_adj adjusted"},
    {Role::Volume, "volume",
     "volume stock_volume trade_volume vol px_volume tottrdqty size trade_size quantity qty "
     "成交量"},
    {Role::Price, "price", "price trade_price last_price prc 成交价"},
    {Role::Bid, "bid",
     "bid bid_price best_bid best_bid_price px_bid bid_px bid_px_00 bid1 bid_price1"},
    {Role::Ask, "ask",
     "ask ask_price best_ask best_ask_price px_ask ask_px ask_px_00 ask1 ask_price1 offer "
     "offer_price best_offer best_offer_price ofr"},
    {Role::Return, "return", "return ret"},
    {Role::Split, "split",
     "split splits stock_split stock_splits split_ratio split_factor split_coefficient"},
    {Role::Dividend, "dividend",
     "dividend dividends dividend_amount cash_dividend ex_dividend div_cash div"},
});

constexpr std::string_view time_of_day_names = "time trade_time time_of_day time_m uhrzeit 时间";

bool mentions(const Field& field, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [name = detail::plain_name(field.name)](auto part) {
    return name.find(part) != std::string::npos;
  });
}

bool is_called(const Field& field, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, detail::plain_name(field.name)) != 0;
}

bool mentions_adjusted_close(const Field& field) {
  return mentions(field, {"adj"}) &&
         (mentions(field, {"close", "price"}) ||
          detail::plain_name(field.name).ends_with("adjusted")) &&
         !mentions(field, {"unadj", "notadj", "nonadj", "open", "high", "low", "vol", "fac"});
}

const RoleNames& names_of(Role role) { return *std::ranges::find(table, role, &RoleNames::role); }

std::optional<Field> best_named(Role role, std::string_view ranked, const Schema& schema) {
  while (!ranked.empty()) {
    const std::string_view name = ranked.substr(0, ranked.find(' '));
    ranked.remove_prefix(std::min(name.size() + 1, ranked.size()));
    Schema matches;
    std::ranges::copy_if(schema, std::back_inserter(matches),
                         [wanted = detail::plain_name(name)](const Field& field) {
                           return detail::plain_name(field.name) == wanted;
                         });
    if (!matches.empty()) {
      return detail::only_candidate(role, matches);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view role_name(Role role) { return names_of(role).name; }

Role role_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const RoleNames& entry : table) {
    if (detail::plain_name(entry.name) == detail::plain_name(name)) {
      return entry.role;
    }
    names.push_back(entry.name);
  }
  throw Error::usage("there is no role " + in_quotes(name),
                     fmt::format("the roles are {}", fmt::join(names, ", ")));
}

namespace detail {

std::vector<Role> all_roles() {
  std::vector<Role> roles;
  std::ranges::transform(table, std::back_inserter(roles), &RoleNames::role);
  return roles;
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z') {
      plain += static_cast<char>(c - 'A' + 'a');
    } else if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '%' || (c & 0x80) != 0) {
      plain += c;
    }
  }
  return plain;
}

std::optional<Field> column_named_for(Role role, const Schema& schema) {
  auto best = best_named(role, names_of(role).columns, schema);
  if (best || role != Role::AdjClose) {
    return best;
  }
  Schema adjusted;
  std::ranges::copy_if(schema, std::back_inserter(adjusted), mentions_adjusted_close);
  return only_candidate(role, adjusted);
}

std::optional<Field> time_of_day_column(const Schema& schema) {
  return best_named(Role::Time, time_of_day_names, schema);
}

bool is_named_for_time(const Field& field) {
  return column_named_for(Role::Time, {field}) || time_of_day_column({field}) ||
         plain_name(field.name) == "ts";
}

bool mentions_time(const Field& field) {
  return is_named_for_time(field) || mentions(field, {"time", "epoch", "hhmm", "zeit"}) ||
         is_called(field, {"t", "hora", "heure", "ora", "tijd"}) || field.name.ends_with("_ts") ||
         field.name.starts_with("ts_");
}

bool mentions_unit_of_time(const Field& field) {
  return mentions(field, {"hour", "minute", "second", "milli", "micro", "nano", "ofday", "clock",
                          "midnight"}) ||
         is_called(field, {"hh", "hr", "sec", "secs", "ms", "msec", "ns"});
}

bool is_named_for_other_event(const Field& field) {
  return mentions(field, {"updat", "load", "modif", "fetch", "retriev", "scrap", "ingest", "import",
                          "insert", "export", "duration", "elapsed", "expir", "settle", "inforce",
                          "timezone", "timeframe"});
}

bool mentions_security(const Field& field) {
  return mentions(field, {"symb", "ticker", "stock", "stk", "secur", "instr", "asset", "product",
                          "company", "issuer", "underlying", "contract"});
}

bool is_named_for_exchange(const Field& field) {
  return is_called(field, {"ex", "exch", "exchange", "exchangeid", "exchangecode", "venue",
                           "marketcenter", "mic", "publisherid", "participant"});
}

bool is_crsp_price(std::string_view column) {
  constexpr auto names =
      std::to_array<std::string_view>({"prc", "altprc", "openprc", "bidlo", "askhi"});
  return std::ranges::count(names, plain_name(column)) != 0;
}

std::optional<Field> only_candidate(Role role, const Schema& candidates) {
  if (candidates.size() > 1) {
    throw Error(fmt::format("more than one column could be the {}: {}", role_name(role),
                            list_fields(candidates)),
                "choose one with " + setting("role", fmt::format("{}=COLUMN", role_name(role))));
  }
  return candidates.empty() ? std::nullopt : std::optional(candidates.front());
}

}  // namespace detail
}  // namespace quern::stocks
