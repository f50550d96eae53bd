"""The study jobs. The peers find the market days too, but look for no repeated or bad rows."""

from case import Case, Contender, DuckDB, Input, Polars, Quern, Stored
from readers import (
    BY_SYMBOL,
    DUCKDB_PRICES,
    DUCKDB_QUOTES,
    DUCKDB_TRADES,
    POLARS_PRICES,
    POLARS_QUOTES,
    POLARS_TRADES,
    TICKS,
)


def polars(steps: str, name: str = "polars") -> Polars:
    """Assignments such as `(a := ...)`, between commas, and then the result."""
    return Polars(f"((c := pl.col), {steps})[-1]", name)


# Sorted rows show where a symbol begins, which is quicker than a window for each.
POLARS_ROWS = f"""(rows := {POLARS_PRICES}.with_columns(c("date").str.to_date("%Y-%m-%d"))),
    (goes_on := c("symbol") == c("symbol").shift())"""
POLARS_DAYS = """(spans := rows.group_by("symbol").agg(first=c("date").min(),
    last=c("date").max())),
    (days := rows.group_by("date").agg(closes=c("adj_close").count())
        .join(spans.group_by(date="first").agg(come=pl.len()), on="date", how="left")
        .join(spans.group_by(date="last").agg(gone=pl.len()), on="date", how="left").fill_null(0)
            .sort("date")
        .filter(2 * c("closes") > c("come").cum_sum() + c("gone") - c("gone").cum_sum())
        .select("date").with_row_index("day"))"""
POLARS_DAILY = f"""{POLARS_ROWS}, (rows := rows.select("symbol", "date", "adj_close")
    .collect().lazy()),
    {POLARS_DAYS},
    (daily := rows.join(days, on="date").sort("symbol", "day")
        .with_columns(r=pl.when(goes_on & (c("day") == c("day").shift() + 1))
            .then(c("adj_close") / c("adj_close").shift() - 1)))"""
DUCKDB_DAYS = """spans as (select min(date) as first, max(date) as last from rows group by symbol),
    days as (select date, row_number() over (order by date) as day from (
        select date from (select date, count(adj_close) as closes from rows group by date)
        join (select first, last, count(*) as n from spans
            group by all) on date between first and last
        group by date, closes having 2 * closes > sum(n)))"""
POLARS_MONTHS = """.group_by("symbol", start=c("date").dt.truncate("1mo"))"""


def study(
    name: str, job: str, inputs: dict[str, Input | Stored], keys: str, *peers: Contender
) -> Case:
    return Case(
        f"study-{name}",
        inputs,
        Quern(f"{name} {job}"),
        list(peers),
        unordered_by=tuple(keys.split()),
        suite="study" if len(peers) > 1 else "",
    )


PRICES: dict[str, Input | Stored] = {"prices": BY_SYMBOL}
ACTIONS = """query $prices --where 'day(date) = 15 and month(date) % 3 = 0' --select 'symbol, date,
    if(year(date) % 7 = 0, 1.05, 1.0) as split, close / 200 as dividend'"""
GAPS = "query $whole --where 'volume // 100 % 37 <> 5'"

CASES = [
    study(
        "check",
        "$prices",
        PRICES,
        "symbol",
        polars(f"""{POLARS_ROWS}, (raw := [c("open"), c("high"), c("low"), c("close")]),
            (rows := rows.select("symbol", "date", "adj_close",
                missing_prices=pl.any_horizontal(x.is_null() for x in raw),
                not_positive=pl.min_horizontal(raw) <= 0,
                outside_range=(pl.max_horizontal(raw) > c("high"))
                    | (pl.min_horizontal(raw) < c("low"))).collect().lazy()),
            {POLARS_DAYS}, (ratio := c("adj_close") / c("adj_close").shift()),
            rows.join(days, on="date", how="left").sort("symbol", "date")
            .with_columns(duplicates=goes_on & (c("date") == c("date").shift()),
                jumps=goes_on & ((ratio >= 1.45) | (c("adj_close").shift() / c("adj_close") >=
                    1.45)))
            .group_by("symbol").agg(pl.len().alias("rows"), c("date").min()
                .alias("first"), c("date").max().alias("last"), c("duplicates").sum(),
                (c("day").max() - c("day").min() + 1 - c("day").count()).alias("missing_days"),
                c("missing_prices", "not_positive", "outside_range", "jumps").sum())
                    .sort("symbol")"""),
        DuckDB(f"""with rows as materialized (select symbol, date, adj_close,
            open + high + low + close is null as missing,
                least(open, high, low, close) <= 0 as low_price,
                greatest(open, low, close) > high or least(open, high, close) < low as outside
                    from {DUCKDB_PRICES}), {DUCKDB_DAYS}
            select symbol, count(*) as rows, min(date) as first, max(date) as last,
                count_if(date = before) as duplicates,
                max(day) - min(day) + 1 - count(day) as missing_days,
                    count_if(missing) as missing_prices,
                count_if(low_price) as not_positive, count_if(outside) as outside_range,
                count_if(adj_close / earlier >= 1.45 or earlier / adj_close >= 1.45) as jumps
            from (select *, lag(date) over w as before, lag(adj_close) over w as earlier from rows
                window w as (partition by symbol order by date)) left join days using (date)
            group by symbol order by symbol"""),
    ),
    study(
        "adjust",
        "$prices --actions $actions",
        {**PRICES, "actions": Stored([Quern(ACTIONS)], ".csv")},
        "symbol date",
        polars(f"""{POLARS_ROWS},
            (rows := rows.select("symbol", "date", "open", "high", "low", "close", "volume")
                .sort("symbol", "date").collect().lazy()),
            (match := dict(on="date", by="symbol", allow_exact_matches=False,
                check_sortedness=False)),
            (factors := pl.scan_csv($actions, schema_overrides={{"date": pl.Date,
                "split": pl.Float64}}).sort("symbol", "date")
                .join_asof(rows.select("symbol", "date", "close"), **match)
                .select("symbol", "date", shares=c("split").cum_prod(reverse=True).over("symbol"),
                    factor=(1 / c("split") - c("dividend") / c("close")).cum_prod(reverse=True)
                        .over("symbol"))),
            rows.join_asof(factors, strategy="forward", **match).with_columns(c("factor", "shares")
                .fill_null(1))
            .select("symbol", "date", c("open", "high", "low", "close") * c("factor"),
                c("volume") * c("shares"), "factor")"""),
        DuckDB(f"""with rows as materialized (select * exclude (exchange, adj_close)
            from {DUCKDB_PRICES}),
            factors as (select a.symbol, a.date, product(split) over w as shares,
                product(1 / split - dividend / close) over w as factor
                from read_csv($actions, types = {{split: 'double'}}) a asof join rows r on a.symbol
                    = r.symbol and a.date > r.date
                window w as (partition by a.symbol order by a.date desc))
            select r.symbol, r.date, open * f as open, high * f as high, low * f as low,
                close * f as close,
                volume * coalesce(shares, 1) as volume, f as factor
            from rows r asof left join factors a on r.symbol = a.symbol and r.date < a.date,
                (select coalesce(factor, 1) as f)
            order by 1, 2"""),
    ),
    study(
        "returns",
        "$prices --every 1mo",
        PRICES,
        "symbol start",
        polars(f"""{POLARS_ROWS}, rows.select("symbol", "date", "adj_close")
            .sort("symbol", "date"){POLARS_MONTHS}
            .agg(last=c("date").last(), first=c("adj_close").first(), close=c("adj_close").last(),
                n=pl.len())
            .sort("symbol", "start").with_columns(days=pl.when(goes_on).then("n")
                .otherwise(c("n") - 1))
            .select("symbol", "start", "last", (c("close") / pl.when(goes_on)
                .then(c("close").shift()).otherwise("first") - 1).alias("return"), "days")"""),
        DuckDB(f"""select symbol, start, last, close / coalesce(lag(close) over w, first) - 1
            as "return",
                n - (row_number() over w = 1)::int as days
            from (select symbol, date_trunc('month', date)::date as start, max(date) as last,
                count(*) as n,
                arg_min(adj_close, date) as first, arg_max(adj_close, date) as close
                    from {DUCKDB_PRICES} group by all)
            window w as (partition by symbol order by start) order by 1, 2"""),
    ),
    study(
        "beta",
        "$prices --market $symbol",
        PRICES,
        "symbol",
        polars(f"""{POLARS_DAILY}, (daily := daily.select("symbol", "day", "r").drop_nulls()
            .collect().lazy()),
            daily.filter(c("symbol") != $symbol).join(daily.filter(c("symbol") == $symbol)
                .select("day", x="r"), on="day")
            .group_by("symbol").agg(n=pl.len(), x=c("x").mean(), y=c("r").mean(), xx=c("x").var(),
                yy=c("r").var(), xy=(c("x") * c("r")).sum())
            .with_columns(beta=(c("xy") - c("n") * c("x") * c("y")) / (c("n") - 1) / c("xx"))
            .select("symbol", "n", (c("y") - c("beta") * c("x")).alias("alpha"), "beta",
                beta_error=((c("yy") / c("xx") - c("beta") ** 2) / (c("n") - 2)).sqrt(),
                    r2=c("beta") ** 2 * c("xx") / c("yy")).sort("symbol")"""),
        DuckDB(f"""with rows as materialized (select symbol, date, adj_close from {DUCKDB_PRICES}),
            {DUCKDB_DAYS},
            daily as materialized (select symbol, day, adj_close / lag(adj_close) over w - 1 as r
                from rows join days using (date)
                window w as (partition by symbol order by day) qualify lag(day) over w = day - 1)
            select symbol, count(*) as n, regr_intercept(r, x) as alpha, regr_slope(r, x) as beta,
                sqrt((var_samp(r) / var_samp(x) - beta * beta) / (n - 2)) as beta_error,
                    regr_r2(r, x) as r2
            from daily join (select day, r as x from daily where symbol = $symbol) using (day)
            where symbol <> $symbol group by symbol order by symbol"""),
    ),
    study(
        "portfolios",
        "$prices --signal 'pct_change(close, 252)'",
        PRICES,
        "start group",
        polars(f"""{POLARS_ROWS},
            rows.select("symbol", "date", "adj_close").sort("symbol", "date")
            .with_columns(start=c("date").dt.truncate("1mo"),
                signal=pl.when(c("symbol") == c("symbol").shift(252))
                    .then(c("adj_close") / c("adj_close").shift(252) - 1))
            .filter((c("start") != c("start").shift(-1))
                .fill_null(True) | (c("symbol") != c("symbol").shift(-1)))
            .with_columns(next=c("start").dt.offset_by("1mo"))
            .with_columns(gain=pl.when((c("symbol") == c("symbol").shift(-1))
                & (c("start").shift(-1) == c("next"))).then(c("adj_close").shift(-1) /
                c("adj_close") - 1))
            .filter(c("signal").is_not_null() & (c("start") < c("start").max()))
            .with_columns(group=(((c("signal").rank("min") - 1) * 10 + pl.len() - 2) // (pl.len() -
                1)).clip(1).over("next"))
            .group_by(c("next").alias("start"), "group")
            .agg(members=pl.len(), lost=c("gain").null_count(), **{{"return": c("gain")
                .fill_null(0).mean()}}).sort("start", "group")"""),
        DuckDB(f"""with ends as (select symbol, date_trunc('month', date)::date as start, adj_close,
            adj_close / lag(adj_close, 252) over w - 1 as signal
                from {DUCKDB_PRICES} window w as (partition by symbol order by date)
                qualify date_trunc('month', lead(date) over w) is distinct
                    from date_trunc('month', date)),
            members as (select (start + interval 1 month)::date as next, signal,
                case when lead(start) over w = next then lead(adj_close) over w / adj_close - 1 end
                    as gain
                from ends window w as (partition by symbol order by start)
                    qualify signal is not null and start < max(start) over ())
            select next as start, greatest(1, ((place - 1) * 10 + n - 2) // (n - 1)) as "group",
                count(*) as members,
                count(*) - count(gain) as lost, avg(coalesce(gain, 0)) as "return"
            from (select *, rank() over (partition by next order by signal) as place,
                count(*) over (partition by next) as n from members)
            group by all order by 1, 2"""),
    ),
    study(
        "realized",
        "$trades --every 5m --hours 09:30-16:00",
        {"trades": Input("trades --days 20", symbols=1000)},
        "symbol date",
        polars(f"""{POLARS_TRADES}.filter(c("time").dt.time().is_between(pl.time(9, 30),
            pl.time(16)))
            .group_by("symbol", mark=(c("time") - pl.duration(microseconds=1)).dt.truncate("5m"))
            .agg(first=c("price").first(), last=c("price").last()).sort("symbol", "mark")
                .with_columns(date=c("mark").dt.date())
            .with_columns(r=pl.when(c("mark").dt.time() >= pl.time(9, 30))
                .then((c("last") / c("last").shift().over("symbol", "date")
                .fill_null(c("first"))).log()))
            .group_by("symbol", "date").agg(returns=pl.lit(78), traded=c("r").count(),
                variance=(c("r") ** 2).sum()).sort("symbol", "date")"""),
        DuckDB(f"""select symbol, mark::date as date, 78 as "returns", count(r) as traded,
            sum(r * r) as variance
            from (select *, case when mark::time >= time '09:30' then ln(last / coalesce(lag(last)
                over (partition by symbol, mark::date order by mark), first)) end as r
                from (select symbol, time_bucket(interval 5 minute, time - interval 1 microsecond)
                    as mark,
                    arg_min(price, time) as first, arg_max(price, time) as last
                    from {DUCKDB_TRADES} where time::time between time '09:30' and time '16:00'
                        group by all))
            group by all order by 1, 2"""),
    ),
    study(
        "spreads",
        "$trades --quotes $quotes",
        TICKS,
        "symbol date",
        polars(f"""(middle := (c("bid") + c("ask")) / 2), (value := c("price") * c("size")),
            (gap := (c("price") - middle).round(9)),
            (total := (value * c("bid").is_not_null()).sum()),
            {POLARS_TRADES}.with_columns(date=c("time").dt.date()).sort("time", maintain_order=True)
            .join_asof({POLARS_QUOTES}.filter(c("bid") > 0, c("bid") <= c("ask"))
                .select("symbol", "time", "bid", "ask", day=c("time").dt.date())
                .sort("time", maintain_order=True),
                on="time", by="symbol", allow_exact_matches=False, check_sortedness=False)
            .with_columns(tick=c("price").diff().replace(0, None).forward_fill()
                .over("symbol", "date"))
            .with_columns(pl.when(c("day") == c("date")).then(c("bid", "ask")))
            .with_columns(sign=pl.when(gap == 0).then("tick")
                .otherwise(gap))
            .group_by("symbol", "date").agg(trades=c("bid").count(), buys=(c("sign") > 0).sum(),
                sells=(c("sign") < 0).sum(),
                quoted=((c("ask") - c("bid")) / middle * value).sum() / total,
                effective=(2 * gap.abs() / middle * value).sum() / total)
            .fill_nan(None).sort("symbol", "date")"""),
        DuckDB(f"""with steps as (select *, time::date as date,
            price - lag(price) over (partition by symbol, time::date order by time) as step
            from {DUCKDB_TRADES}),
            ticks as (select *, last_value(nullif(step, 0) ignore nulls)
                over (partition by symbol, date order by time rows unbounded preceding) as tick
                from steps),
            met as (select t.symbol, date, ask - bid as width,
                    if(q.time::date = date, (bid + ask) / 2, null) as middle,
                    if(middle is null, null, price * size) as value,
                    round(price - middle, 9) as gap, if(gap = 0, tick, gap) as side
                from ticks t asof left join (select symbol, time, bid, ask from {DUCKDB_QUOTES}
                    where bid > 0 and bid <= ask) q
                    on t.symbol = q.symbol and t.time > q.time)
            select symbol, date, count(middle) as trades, count(*) filter (side > 0) as buys,
                count(*) filter (side < 0) as sells,
                sum(width / middle * value) / sum(value) as quoted,
                    sum(2 * abs(gap) / middle * value) / sum(value) as effective
            from met group by all order by 1, 2"""),
    ),
    # Polars reads and writes for pandas, which would take longer over that.
    study(
        "correlations",
        "$prices",
        {
            "whole": Input("prices --days 2500", symbols=3000),
            "prices": Stored([Quern(GAPS)], ".csv"),
        },
        "symbol other",
        polars(
            f"""{POLARS_DAILY}, (np := __import__("numpy")),
            (wide := daily.collect().pivot("symbol", index="day", values="r")),
                (names := pl.Series(wide.columns[1:])),
            (returns := __import__("pandas").DataFrame(wide.drop("day").to_numpy())),
            (has := returns.notna().to_numpy(dtype="float32")),
                (pairs := np.triu_indices(len(names), 1)),
            pl.LazyFrame(dict(symbol=names.gather(pairs[0]), other=names.gather(pairs[1]),
                n=(has.T @ has)[pairs].astype(int),
                corr=returns.corr(min_periods=20).to_numpy()[pairs])).fill_nan(None)""",
            "pandas",
        ),
    ),
]
