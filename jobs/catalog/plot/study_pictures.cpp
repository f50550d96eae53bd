// The pictures that compare symbols, or groups of them, in one panel.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "catalog/plot/panels.h"
#include "catalog/plot/pictures.h"
#include "catalog/plot/time_axis.h"
#include "catalog/report.h"

namespace quern::catalog {
namespace {

// For tics that name the symbols at 0, 1, 2...
std::string symbol_tics(const Batch& rows) {
  std::vector<std::string> tics;
  for (const Panel& panel : panels_of(rows)) {
    tics.push_back(fmt::format("{} {}", literal(panel.symbol), panel.begin));
  }
  return fmt::format("({}) font ',{}'", fmt::join(tics, ", "), rows.rows() > 25 ? 6 : 9);
}

// From red for the lowest group, through grey, to blue.
std::string colour_of_group(std::size_t group, std::size_t groups) {
  const double place =
      groups == 1 ? 1 : 2 * static_cast<double>(group) / static_cast<double>(groups - 1) - 1;
  const auto part = [place](double red, double blue) {
    return static_cast<int>(std::lerp(200.0, place < 0 ? red : blue, std::abs(place)));
  };
  return fmt::format("rgb '#{:02X}{:02X}{:02X}'", part(0xD5, 0), part(0x5E, 0x72), part(0, 0xB2));
}

struct Wealth {
  std::string data;  // a line for each period: its time, each group's, and that of top less bottom
  double least = 1;
  double most = 1;
};

// A group without a return keeps what it has. Each period's wealth stands at its start.
Wealth wealth_of(const Batch& rows, std::size_t groups) {
  Wealth all;
  std::vector<double> wealth(groups + 1, 1);
  for (std::size_t row = 0; row < rows.rows();) {
    const double start = seconds_at(rows[0], row);
    std::map<std::size_t, double> returns;
    for (; row < rows.rows() && seconds_at(rows[0], row) == start; ++row) {
      if (number_at(rows[2], row) != "null") {
        returns[static_cast<std::size_t>(rows[1].ints()[row]) - 1] = rows[2].floats()[row];
      }
    }
    if (returns.contains(0) && returns.contains(groups - 1)) {
      returns[groups] = returns[groups - 1] - returns[0];
    }
    for (const auto& [group, gain] : returns) {
      wealth[group] *= std::max(1 + gain, 0.0);
    }
    all.data += fmt::to_string(start);
    for (const double each : wealth) {
      const bool shows = std::isnormal(each);
      all.data += shows ? fmt::format(" {}", each) : " null";
      all.least = shows ? std::min(all.least, each) : all.least;
      all.most = shows ? std::max(all.most, each) : all.most;
    }
    all.data += "\n";
  }
  return all;
}

// Round values that suit a logarithmic axis.
std::string wealth_tics(double least, double most) {
  const double decades = std::log10(most) - std::log10(least);
  const std::vector<double> steps =
      decades < 0.25 ? std::vector<double>{1, 1.05, 1.1, 1.2, 1.3, 1.5, 1.7, 6, 7, 8, 9, 9.5}
      : decades < 1  ? std::vector<double>{1, 1.5, 2, 3, 5, 7}
      : decades < 3  ? std::vector<double>{1, 2, 5}
                     : std::vector<double>{1};
  std::vector<std::string> tics;
  const int stride = static_cast<int>(decades / 10) + 1;
  for (auto power = static_cast<int>(std::floor(std::log10(least))); power <= std::log10(most);
       power += stride) {
    for (const double step : steps) {
      tics.push_back(fmt::format("{:g}", step * std::pow(10, power)));
    }
  }
  return fmt::format("set ytics ({})\n", fmt::join(tics, ", "));
}

}  // namespace

Figure draw_betas(const Dataset& result) {
  constexpr std::size_t most = 40;
  const Chosen chosen =
      choose_symbols(result.where("beta is not null"), most, "max(n)", "most days");
  const Batch rows =
      collect(chosen.rows.order_by("beta").select("symbol, beta, 2 * coalesce(beta_error, 0)"));
  Figure figure{"Beta, with two standard errors", chosen.note};
  if (rows.rows() == 0) {
    return empty_figure(figure.title);
  }
  figure.commands = "$rows << END\n";
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    figure.commands +=
        fmt::format("{} {} {}\n", number_at(rows[1], row), row, number_at(rows[2], row));
  }
  const Grid grid(figure, 1, 1.2);
  figure.commands +=
      "END\n" + grid.place(0, "", "") + grid.name_x(0, "Beta") +
      fmt::format(
          "set ytics {}\nset yrange [-1:{}]\nset xrange [*<0:1<*]\nset offsets graph 0.04, graph "
          "0.04, 0, 0\n"
          "set arrow from 1, graph 0 to 1, graph 1 nohead dashtype 2 linecolor rgb '#666666'\n"
          "plot $rows using 1:2:3 with xerrorbars pointtype 7 pointsize 0.7 linecolor {}\n",
          symbol_tics(rows), rows.rows(), colour::blue);
  return figure;
}

Figure draw_correlations(const Dataset& result) {
  constexpr std::size_t most = 50;
  const Dataset both_ways =
      result.union_all(result.select("other as symbol, symbol as other, n, corr"));
  const Chosen chosen = choose_symbols(both_ways, most, "sum(n)", "most days");
  const Batch symbols = collect(chosen.rows.group_by("symbol").aggregate("*"));
  Figure figure{"Correlations of daily returns", chosen.note};
  if (symbols.rows() == 0) {
    return empty_figure(figure.title);
  }
  std::map<std::string_view, std::size_t> places;
  for (std::size_t row = 0; row < symbols.rows(); ++row) {
    places[symbols[0].text(row)] = row;
  }
  figure.commands = "$rows << END\n";
  const Batch pairs = collect(chosen.rows.where("corr is not null"));
  for (std::size_t row = 0; row < pairs.rows(); ++row) {
    if (const auto other = places.find(pairs[1].text(row)); other != places.end()) {
      figure.commands += fmt::format("{} {} {}\n", other->second, places.at(pairs[0].text(row)),
                                     number_at(pairs[3], row));
    }
  }
  for (std::size_t place = 0; place < symbols.rows(); ++place) {
    figure.commands += fmt::format("{0} {0} 1\n", place);
  }
  figure.width = 8.6;
  figure.height = 8.2;
  figure.commands += fmt::format(
      "END\nset lmargin at screen 0.12\nset rmargin at screen 0.87\nset bmargin at screen "
      "0.12\nset tmargin at screen 0.9\n"
      "unset grid\nset xtics {0} rotate by 90 right\nset ytics {0}\nset xrange [-0.5:{1}]\nset "
      "yrange [{1}:-0.5]\n"
      "set cbrange [-1:1]\nset palette defined (-1 '#D55E00', 0 '#F2F2F2', 1 '#0072B2')\n"
      "plot $rows using 1:2:(0.5):(0.5):3 with boxxyerror fill solid noborder linecolor palette\n",
      symbol_tics(symbols), static_cast<double>(symbols.rows()) - 0.5);
  return figure;
}

Figure draw_portfolios(const Dataset& result, std::size_t groups) {
  constexpr std::size_t most_named = 10;
  const Batch rows = collect(result.select("start, \"group\", return"));
  Figure figure{.title = "What 1 grows to in each group", .has_key = true};
  if (rows.rows() == 0) {
    return empty_figure(figure.title);
  }
  const Wealth wealth = wealth_of(rows, groups);
  if (wealth.data.find("null") != std::string::npos) {
    figure.note = "a line ends where all is lost";
  }
  std::vector<std::string> lines;
  for (std::size_t group = 0; group < groups; ++group) {
    const bool is_end = group == 0 || group + 1 == groups;
    lines.push_back(fmt::format("$rows using 1:{} with lines linewidth {} linecolor {} title '{}'",
                                group + 2, is_end ? 1.8 : 0.9, colour_of_group(group, groups),
                                is_end || groups <= most_named ? std::to_string(group + 1) : ""));
  }
  if (groups > 1) {
    lines.push_back(fmt::format(
        "$rows using 1:{} with lines linewidth 1.8 linecolor {} title 'Top less bottom'",
        groups + 2, colour::ink));
  }
  const Grid grid(figure, 1, 1.1);
  figure.commands =
      "$rows << END\n" + wealth.data + "END\n" + grid.place(0, "", "Wealth after the period") +
      grid.name_x(0, "Start of the period") +
      date_axis(seconds_at(rows[0], 0), seconds_at(rows[0], rows.rows() - 1), grid.ticks()) +
      fmt::format(
          "set logscale y\nset yrange [{}:{}]\n{}"
          "set key at screen 0.5,0.015 center bottom horizontal maxrows 1 reverse Left samplen 1.5 "
          "width {}\nplot {}\n",
          wealth.least / 1.03, wealth.most * 1.03, wealth_tics(wealth.least, wealth.most),
          groups > 1 ? -9 : 0, fmt::join(lines, ", "));
  return figure;
}

}  // namespace quern::catalog
