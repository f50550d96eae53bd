// The pictures that have a panel for each symbol.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <functional>

#include "catalog/plot/panels.h"
#include "catalog/plot/pictures.h"
#include "catalog/plot/time_axis.h"
#include "catalog/report.h"

namespace quern::catalog {
namespace {

constexpr std::size_t most_panels = 12;

// The data block $rows: `x`, and then the columns after the symbol and the time.
std::string data_of(const Batch& rows, const Panel& panel,
                    const std::function<double(std::size_t)>& x) {
  std::string block = "$rows << END\n";
  for (std::size_t row = panel.begin; row < panel.end; ++row) {
    block += fmt::to_string(x(row));
    for (std::size_t column = 2; column < rows.columns().size(); ++column) {
      block += " " + number_at(rows[column], row);
    }
    block += "\n";
  }
  return block + "END\n";
}

// Gives gnuplot a range even where it finds none: in one value, or in none.
std::string y_range(const Batch& rows, const Panel& panel, std::size_t first, std::size_t last,
                    bool holds_zero) {
  std::vector<double> values(holds_zero ? 1 : 0, 0.0);
  for (std::size_t column = first; column <= last; ++column) {
    for (std::size_t row = panel.begin; row < panel.end; ++row) {
      if (number_at(rows[column], row) != "null") {
        values.push_back(rows[column].floats()[row]);
      }
    }
  }
  const auto [low, high] =
      values.empty() ? std::ranges::minmax({0.0}) : std::ranges::minmax(values);
  const double margin = high > low ? (high - low) / 20 : std::max(std::abs(high) / 100, 0.01);
  const double rough = (high - low + 2 * margin) / 6;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough <= 2 * unit ? 2 : rough <= 5 * unit ? 5 : 10);
  return fmt::format("set yrange [{}:{}]\nset ytics {}\n", low - margin, high + margin, step);
}

// To its first digit.
double round_down(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)));
  return std::floor(value / unit) * unit;
}

// Up to about a point for each dot. `columns` sum up the rows that share one.
Batch thinned(Chosen& chosen, const std::string& columns, const std::string& how) {
  constexpr std::size_t most_points = 1500;
  if (chosen.longest > most_points) {
    add_to_note(chosen.note, fmt::format("a point is the {} of up to {} rows", how,
                                         with_commas((chosen.longest - 1) / most_points + 1)));
  }
  const std::string time = chosen.rows.schema()[1].name;
  const Batch points =
      collect(chosen.rows.over("symbol", "input_order()")
                  .select(fmt::format("*, floor((row_number() - 1) / ceil(count(*) / {})) as point",
                                      most_points))
                  .group_by("symbol, point")
                  .aggregate(fmt::format("last({}) as at, {}", time, columns)));
  std::vector<ColumnPtr> kept = points.columns();
  kept.erase(kept.begin() + 1);
  return Batch(points.rows(), std::move(kept));
}

// A panel for each symbol, with its times along x. `plot` gives the commands that draw $rows.
// Rows within days are evenly spaced, or nights and weekends would take most of the width.
Figure along_time(Figure figure, const Batch& rows, const std::string& y_name,
                  const std::function<std::string(const Panel&)>& plot) {
  const std::vector<Panel> panels = panels_of(rows);
  if (panels.empty()) {
    return empty_figure(figure.title);
  }
  const Grid grid(figure, panels.size());
  const Type type = rows[1].type();
  for (std::size_t i = 0; const Panel& panel : panels) {
    std::vector<double> times;
    for (std::size_t row = panel.begin; row < panel.end; ++row) {
      times.push_back(seconds_at(rows[1], row));
    }
    const auto x = [&](std::size_t row) {
      return type == Type::Date ? times[row - panel.begin] : static_cast<double>(row - panel.begin);
    };
    figure.commands += data_of(rows, panel, x) + grid.place(i, panel.symbol, y_name) +
                       grid.name_x(i, axis_name(type)) +
                       (type == Type::Date ? date_axis(times.front(), times.back(), grid.ticks())
                                           : counted_axis(type, times, grid.ticks())) +
                       plot(panel) + "unset label\nunset key\n";
    ++i;
  }
  return figure;
}

}  // namespace

Figure draw_yearly(const Dataset& result) {
  const Chosen chosen = choose_symbols(result, most_panels, "sum(days)", "most days");
  const Batch rows = collect(chosen.rows.select("symbol, year, gain"));
  const std::vector<Panel> panels = panels_of(rows);
  Figure figure{"Gain by year", chosen.note};
  if (panels.empty()) {
    return empty_figure(figure.title);
  }
  const Grid grid(figure, panels.size());
  const auto year = [&](std::size_t row) { return static_cast<double>(rows[1].ints()[row]); };
  figure.commands =
      "set style fill solid noborder\nset boxwidth 0.75 absolute\nset xzeroaxis linetype 1 "
      "linecolor rgb '#666666'\n";
  for (std::size_t i = 0; const Panel& panel : panels) {
    const double years = year(panel.end - 1) - year(panel.begin) + 1;
    int step = 1;
    for (const int larger : {2, 5, 10, 20, 50, 100, 500, 5000}) {
      step = years > 1.5 * step * static_cast<double>(grid.ticks()) ? larger : step;
    }
    figure.commands +=
        data_of(rows, panel, year) + grid.place(i, panel.symbol, "Closes less opens") +
        grid.name_x(i, "Year") + y_range(rows, panel, 2, 2, true) +
        fmt::format(
            "set xrange [{}:{}]\nset xtics {}\n"
            "plot $rows using 1:($2 > 0 ? $2 : 0) with boxes linecolor {}, "
            "$rows using 1:($2 < 0 ? $2 : 0) with boxes linecolor {}\nunset label\n",
            year(panel.begin) - 0.8, year(panel.end - 1) + 0.8, step, colour::blue, colour::red);
    ++i;
  }
  return figure;
}

Figure draw_changes(const Dataset& result) {
  Chosen chosen = choose_symbols(result, most_panels);
  const Batch rows = thinned(chosen, "100 * max(return), 100 * min(return)", "extreme");
  return along_time({"Returns", chosen.note}, rows, "Return (%)", [&](const Panel& panel) {
    return y_range(rows, panel, 2, 3, true) +
           fmt::format(
               "plot $rows using 1:($2 > 0 ? $2 : 0) with impulses linewidth {0} linecolor {1}, "
               "$rows using 1:($3 < 0 ? $3 : 0) with impulses linewidth {0} linecolor {2}, "
               "0 linecolor rgb '#666666'\n",
               panel.end - panel.begin < 100 ? 2.5 : 0.8, colour::blue, colour::red);
  });
}

Figure draw_moving(const Dataset& result, const std::string& window) {
  Chosen chosen = choose_symbols(result, most_panels);
  const Batch rows = thinned(
      chosen, "last(close), last(mean), last(mean - 2 * std), last(mean + 2 * std)", "last");
  const std::string title = fmt::format("Close and its moving mean over {}{}", window,
                                        std::isdigit(window.back()) != 0 ? " rows" : "");
  return along_time(
      {.title = title, .note = chosen.note, .has_key = true}, rows, "Price",
      [&](const Panel& panel) {
        return y_range(rows, panel, 2, 5, false) +
               (panel.begin == 0 ? "set key at screen 0.5,0.015 center bottom horizontal maxrows 1 "
                                   "reverse Left samplen 2\n"
                                 : "") +
               fmt::format(
                   "plot $rows using 1:4:5 with filledcurves linecolor {} title 'Mean ± 2 "
                   "std', "
                   "$rows using 1:2 with {} linewidth 0.8 linecolor {} title 'Close', "
                   "$rows using 1:3 with lines linewidth 1.3 linecolor {} title 'Mean'\n",
                   colour::sky,
                   panel.end - panel.begin < 30 ? "linespoints pointtype 7 pointsize 0.5" : "lines",
                   colour::ink, colour::red);
      });
}

Figure draw_line(const Dataset& result, const std::string& value, const std::string& title,
                 const std::string& y_name) {
  Chosen chosen = choose_symbols(result, most_panels);
  const Batch rows = thinned(chosen, "last(" + value + ")", "last");
  return along_time({title, chosen.note}, rows, y_name, [&](const Panel& panel) {
    return y_range(rows, panel, 2, 2, false) +
           fmt::format(
               "plot $rows using 1:2 with {} linewidth 1.1 linecolor {}\n",
               panel.end - panel.begin < 30 ? "linespoints pointtype 7 pointsize 0.5" : "lines",
               colour::blue);
  });
}

Figure draw_bars(const Dataset& result, const std::string& every, const std::string& zone) {
  Chosen chosen = choose_symbols(result, 4, "sum(volume)", "most volume");
  const bool has_zone = !zone.empty() && result.schema()[1].type == Type::Instant;
  constexpr std::size_t most_bars = 120;
  if (chosen.longest > most_bars) {
    add_to_note(chosen.note, fmt::format("the last {} bars", most_bars));
  }
  const Batch rows = collect(
      chosen.rows.over("symbol", "input_order()")
          .select("*, count(*) - row_number() as later")
          .where(fmt::format("later < {}", most_bars))
          .select(fmt::format("symbol, {}, open, low, high, close, cast(volume as float64)",
                              has_zone ? "to_zone(start, " + quote_text(zone) + ")" : "start")));
  const std::vector<Panel> panels = panels_of(rows);
  Figure figure{"Bars of " + every + ": hollow if they rise, filled if they fall", chosen.note};
  if (panels.empty()) {
    return empty_figure(figure.title);
  }
  const Grid grid(figure, panels.size(), 1.25);
  figure.commands = "set boxwidth 0.6 absolute\n";
  for (std::size_t i = 0; const Panel& panel : panels) {
    std::vector<double> times;
    double most_volume = 0;
    for (std::size_t row = panel.begin; row < panel.end; ++row) {
      // Where a clock repeats an hour, the labels wait for it.
      times.push_back(std::max(seconds_at(rows[1], row), times.empty() ? -1e300 : times.back()));
      most_volume = std::max(most_volume, rows[6].floats()[row]);
    }
    most_volume = most_volume > 0 && std::isfinite(most_volume) ? most_volume : 1;
    const std::string axis = counted_axis(rows[1].type(), times, grid.ticks());
    figure.commands +=
        data_of(rows, panel,
                [&](std::size_t row) { return static_cast<double>(row - panel.begin); }) +
        grid.place(i, panel.symbol, "Price", 0.28, 1) + axis + y_range(rows, panel, 2, 5, false) +
        fmt::format(
            "unset xtics\nset format y '%.10g'\n"
            "plot $rows using ($5 >= $2 ? $1 : NaN):2:3:4:5 with candlesticks fill empty linecolor "
            "{0}, "
            "$rows using ($5 < $2 ? $1 : NaN):2:3:4:5 with candlesticks fill solid linecolor {1}\n"
            "unset label\nset xtics nomirror out scale 0.5 textcolor {2}\n",
            colour::blue, colour::red, colour::ink);
    figure.commands +=
        grid.place(i, panel.symbol, "Volume", 0, 0.22) + axis +
        grid.name_x(i, has_zone ? fmt::format("Time ({})", zone) : axis_name(rows[1].type())) +
        fmt::format(
            "set yrange [0:{0}]\nset ytics ('0' 0, {2})\nset format y '{1}'\n"
            "plot $rows using 1:6 with boxes fill solid noborder linecolor rgb '#8C8C8C'\n",
            most_volume, most_volume >= 1000 ? "%.0s%c" : "%.3g", round_down(most_volume));
    ++i;
  }
  return figure;
}

}  // namespace quern::catalog
