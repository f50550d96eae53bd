"""The study jobs by their definitions, in plain loops. Rows are dicts, and results are lists."""

import datetime as dt
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

Row = dict[str, Any]
Table = list[list[Any]]
Stretch = tuple[dt.datetime, dt.datetime]


def by(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(sorted(groups.items()))


def series(rows: Iterable[Row], time: str = "date") -> dict[str, list[Row]]:
    return by(sorted(rows, key=lambda row: row[time]), lambda row: row["symbol"])


def priced(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["close"] is not None]


def market_days(rows: list[Row]) -> list[dt.date]:
    spans = [(own[0]["date"], own[-1]["date"]) for own in series(rows).values()]
    return [
        day
        for day, own in by(priced(rows), lambda row: row["date"]).items()
        if 2 * len({row["symbol"] for row in own}) > sum(a <= day <= b for a, b in spans)
    ]


def daily_returns(rows: list[Row], days: list[dt.date]) -> dict[str, dict[dt.date, float]]:
    returns = {}
    for symbol, own in series(priced(rows)).items():
        closes = {row["date"]: row["close"] for row in own}
        steps = [(a, b) for a, b in itertools.pairwise(days) if a in closes and b in closes]
        returns[symbol] = {b: closes[b] / closes[a] - 1 for a, b in steps}
    return returns


def check(rows: list[Row], days: list[dt.date]) -> Table:
    table = []
    for symbol, own in series(rows).items():
        dates = [row["date"] for row in own]
        bars = [[row[name] for name in ("high", "low", "open", "close")] for row in own]
        known = [[price for price in bar if price is not None] for bar in bars]
        closes = [row["close"] for row in priced(own) if row["close"] > 0]
        counts = [
            len(dates) - len(set(dates)),
            sum(dates[0] <= day <= dates[-1] and day not in dates for day in days),
            sum(None in bar for bar in bars),
            sum(min(prices) <= 0 for prices in known),
            sum(
                bar[0] not in (None, max(prices)) or bar[1] not in (None, min(prices))
                for bar, prices in zip(bars, known, strict=True)
            ),
            sum(max(a / b, b / a) >= 1.45 for a, b in itertools.pairwise(closes)),
        ]
        table.append([symbol, len(own), dates[0], dates[-1], *counts])
    return table


def adjust(rows: list[Row], actions: list[Row]) -> Table:
    table = []
    for symbol, own in series(priced(rows)).items():
        for row in own:
            factor = shares = 1.0
            for action in actions:
                if action["symbol"] == symbol and row["date"] < action["date"]:
                    before = [each for each in own if each["date"] < action["date"]][-1]["close"]
                    split = action["split"] or 1
                    factor *= (1 - (action["dividend"] or 0) / (before / split)) / split
                    shares *= split
            prices = [row[name] and row[name] * factor for name in ("open", "high", "low", "close")]
            table.append([symbol, row["date"], *prices, row["volume"] * shares, factor])
    return table


def month_of(row: Row) -> Any:
    return row["date"].replace(day=1)


def returns(rows: list[Row], period: Callable[[Row], dt.date] = month_of) -> Table:
    table = []
    for symbol, own in series(priced(rows)).items():
        base = 0
        for start, inside in by(own, period).items():
            last = own.index(inside[-1])
            gain = own[last]["close"] / own[base]["close"] - 1 if last > base else None
            table.append([symbol, start, own[last]["date"], gain, last - base])
            base = last
    return table


def regression(x: list[float], y: list[float], least: int) -> list[Any]:
    if len(x) < max(least, 2):
        return [len(x), None, None, None, None]
    slope, intercept = statistics.linear_regression(x, y)
    residual = sum((b - intercept - slope * a) ** 2 for a, b in zip(x, y, strict=True))
    spread = statistics.pvariance(x) * len(x)
    error = math.sqrt(residual / (len(x) - 2) / spread) if len(x) > 2 else None
    return [len(x), intercept, slope, error, 1 - residual / (statistics.pvariance(y) * len(y))]


def beta(
    rows: list[Row], days: list[dt.date], market: str, window: int = 0, free: float = 0
) -> Table:
    every = daily_returns(rows, days)
    ours = every.pop(market)
    table = []
    for symbol, own in every.items():
        both = [day for day in own if day in ours]
        for end in both if window else [None]:
            used = [d for d in both if end is None or 0 <= days.index(end) - days.index(d) < window]
            x, y = ([side[day] - free for day in used] for side in (ours, own))
            table.append(
                [symbol, *([end] if window else []), *regression(x, y, math.ceil(0.8 * window))]
            )
    return table


def correlations(rows: list[Row], days: list[dt.date], least: int) -> Table:
    table = []
    for (symbol, a), (other, b) in itertools.combinations(daily_returns(rows, days).items(), 2):
        x, y = ([side[day] for day in a if day in b] for side in (a, b))
        moves = len(x) >= least and len(set(x)) > 1 and len(set(y)) > 1
        table.append([symbol, other, len(x), statistics.correlation(x, y) if moves else None])
    return table


def portfolios(
    rows: list[Row], groups: int, terms: Callable[[list[Row]], Row], lost_return: float
) -> Table:
    """`terms` gives the signal, among, breakpoints and weight at the last of a symbol's rows."""
    gains = {(symbol, start): gain for symbol, start, _, gain, _ in returns(rows)}
    members = []
    for symbol, own in series(priced(rows)).items():
        for start, inside in by(own, month_of).items():
            member = terms(own[: own.index(inside[-1]) + 1])
            member["start"] = (start + dt.timedelta(31)).replace(day=1)
            member["lost"] = (symbol, member["start"]) not in gains
            member["gain"] = gains.get((symbol, member["start"]), lost_return)
            if member["signal"] is not None and member["among"]:
                members.append(member)
    table = []
    for start, own in by(members, lambda member: member["start"]).items():
        signals = [Fraction(member["signal"]) for member in own if member["breakpoints"]]
        if start > max(start for _, start in gains) or not signals:
            continue
        cuts = statistics.quantiles(
            signals * (2 if len(signals) == 1 else 1), n=groups, method="inclusive"
        )
        for member in own:
            member["group"] = 1 + sum(cut < member["signal"] for cut in cuts)
        for group, inside in by(own, lambda member: member["group"]).items():
            mean = statistics.fmean([m["gain"] for m in inside], [m["weight"] for m in inside])
            table.append([start, group, len(inside), sum(m["lost"] for m in inside), mean])
    return table


def realized(
    trades: list[Row], calendar: dict[dt.date, list[Stretch]], step: dt.timedelta
) -> Table:
    table = []
    for (symbol, own), (day, stretches) in itertools.product(
        series(trades, "time").items(), calendar.items()
    ):
        count, traded, variance, has_price = 0, 0, 0.0, False
        for start, end in stretches:
            marks = [start + i * step for i in range(math.ceil((end - start) / step))] + [end]
            count += len(marks) - 1
            if inside := [row for row in own if start <= row["time"] <= end]:
                seen = [sum(row["time"] <= mark for row in inside) for mark in marks]
                prices = [inside[max(n - 1, 0)]["price"] for n in seen]
                traded += sum(a != b for a, b in itertools.pairwise(seen))
                variance += sum(math.log(b / a) ** 2 for a, b in itertools.pairwise(prices))
                has_price = True
        if has_price:
            table.append([symbol, day, count, traded, variance])
    return table


def best_quotes(quotes: list[Row]) -> list[Row]:
    best = []
    latest: dict[Any, dict[str, Row]] = defaultdict(dict)
    for quote in sorted(quotes, key=lambda row: row["time"]):
        book = latest[quote["symbol"], quote["time"].date()]
        book[quote["ex"]] = quote
        asks = [each["ask"] for each in book.values() if each["ask"]]
        best.append(
            quote | {"bid": max(each["bid"] for each in book.values()), "ask": min(asks, default=0)}
        )
    return best


def spreads(trades: list[Row], quotes: list[Row], horizon: dt.timedelta) -> Table:
    """The prices are exact decimals."""

    def day_of(row: Row) -> Any:
        return row["symbol"], row["time"].date()

    def met(day: Any, time: dt.datetime) -> Row | None:
        earlier = [q for q in usable.get(day, []) if q["time"] < time]
        return earlier[-1] if earlier else None

    usable = by(
        sorted((q for q in quotes if 0 < q["bid"] <= q["ask"]), key=lambda q: q["time"]), day_of
    )
    table = []
    for day, own in by(sorted(trades, key=lambda row: row["time"]), day_of).items():
        measured, tick = [], None
        for before, trade in zip([own[0], *own], own, strict=False):
            price = trade["price"]
            tick = tick if price == before["price"] else 1 if price > before["price"] else -1
            if (quote := met(day, trade["time"])) and (then := met(day, trade["time"] + horizon)):
                middle, later = ((q["bid"] + q["ask"]) / 2 for q in (quote, then))
                sign = tick if price == middle else 1 if price > middle else -1
                parts = [sign and 2 * sign * gap for gap in (price - later, later - middle)]
                values = [quote["ask"] - quote["bid"], 2 * abs(price - middle), *parts]
                measured.append((sign, price * trade["size"], [v and v / middle for v in values]))
        means = []
        for i in range(4):
            known = [(weight, values[i]) for _, weight, values in measured if values[i] is not None]
            means.append(
                float(sum(w * v for w, v in known) / sum(w for w, _ in known)) if known else None
            )
        signs = [sign for sign, _, _ in measured]
        table.append([*day, len(signs), signs.count(1), signs.count(-1), *means])
    return table
