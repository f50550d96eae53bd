#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "catalog/plot/panels.h"
#include "catalog/plot/pictures.h"
#include "catalog/report.h"

namespace quern::catalog {
namespace {

struct Range {
  double low;
  double high;

  double part(double value) const { return (value - low) / (high - low); }
  bool holds(double value) const { return value >= low && value <= high; }
};

// Among many points, a few far ones would squeeze the others into a corner.
Range range_of(std::span<const double> all) {
  std::vector<double> values(all.begin(), all.end());
  std::ranges::sort(values);
  const std::size_t tail = values.size() / 100;
  const double low = values[tail];
  const double high = values[values.size() - 1 - tail];
  const double from = std::max(values.front(), low - (high - low));
  const double to = std::min(values.back(), high + (high - low));
  const double margin = to > from ? (to - from) / 12 : std::max(std::abs(to) / 4, 1.0);
  return {from - margin, to + margin};
}

// Names the points farthest from the crowd first: above or below, where it covers no other name.
std::string labels(const Batch& rows, Range x, Range y) {
  constexpr std::size_t most = 24;
  std::vector<std::pair<double, double>> places;
  std::pair<double, double> middle;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    places.emplace_back(x.part(rows[1].floats()[row]), y.part(rows[2].floats()[row]));
    middle.first += std::clamp(places.back().first, 0.0, 1.0) / static_cast<double>(rows.rows());
    middle.second += std::clamp(places.back().second, 0.0, 1.0) / static_cast<double>(rows.rows());
  }
  std::vector<Panel> points = panels_of(rows);
  std::ranges::stable_sort(points, std::greater(), [&](const Panel& point) {
    return std::hypot(places[point.begin].first - middle.first,
                      places[point.begin].second - middle.second);
  });
  std::string commands;
  std::vector<std::pair<double, double>> taken;
  for (const Panel& point : std::span(points).first(std::min(points.size(), most))) {
    for (const double shift : {0.025, -0.025}) {
      const std::pair place(places[point.begin].first, places[point.begin].second + shift);
      const auto covers = [&](const std::pair<double, double>& other) {
        return std::abs(other.first - place.first) < 0.06 &&
               std::abs(other.second - place.second) < 0.035;
      };
      if (Range{0, 1}.holds(place.first) && Range{0, 1}.holds(place.second) &&
          std::ranges::none_of(taken, covers)) {
        taken.push_back(place);
        commands += fmt::format("set label {} at graph {},{} center front font ',8'\n",
                                literal(point.symbol), place.first, place.second);
        break;
      }
    }
  }
  return commands;
}

}  // namespace

Figure draw_risk(const Dataset& result) {
  const Dataset points = result.where("abs(growth) < 1e300 and volatility < 1e300");

  constexpr std::size_t most_points = 10'000;
  const Batch rows = collect(points.order_by("returns desc")
                                 .limit(most_points)
                                 .select("symbol, 100 * volatility, 100 * growth"));
  Figure figure{"Growth against risk"};
  if (rows.rows() == 0) {
    return empty_figure(figure.title);
  }
  const Range x = range_of(rows[1].floats());
  const Range y = range_of(rows[2].floats());
  std::size_t shown = 0;
  figure.commands = "$rows << END\n";
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    shown += x.holds(rows[1].floats()[row]) && y.holds(rows[2].floats()[row]) ? 1U : 0U;
    figure.commands += number_at(rows[1], row) + " " + number_at(rows[2], row) + "\n";
  }
  const auto all = static_cast<std::size_t>(collect(result.aggregate("count(*)"))[0].ints()[0]);
  if (shown < all) {
    figure.note =
        fmt::format("{} of {} symbols: the others lie far outside or have the fewest returns",
                    with_commas(shown), with_commas(all));
  }
  const Grid grid(figure, 1, 1.2);
  const bool is_crowded = rows.rows() > 200;
  figure.commands += "END\n" + grid.place(0, "", "Growth (% a year)") +
                     grid.name_x(0, "Volatility (% a year)") + labels(rows, x, y) +
                     fmt::format(
                         "set xrange [{}:{}]\nset yrange [{}:{}]\nset xzeroaxis linetype 1 "
                         "linecolor rgb '#666666'\n"
                         "plot $rows with points pointtype 7 pointsize {} linecolor {}\n",
                         x.low, x.high, y.low, y.high, is_crowded ? 0.4 : 0.9,
                         is_crowded ? "rgb '#800072B2'" : colour::blue);
  return figure;
}

}  // namespace quern::catalog
