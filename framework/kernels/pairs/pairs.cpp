// With zeros in the gaps, the sums of products of all pairs are one product of matrices. A series'
// own sums over the places of another come from its running sums, at the ends of that one's gaps.
// Where those would lose digits, as if the series hardly moves there, the pair is done by itself.

#include "quern/pairs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/pairs/panels.h"

namespace quern {
namespace detail {
namespace {

/// Where a series has values, and the sum of their squares about their mean.
struct Presence {
  std::vector<PlaceRange> ranges;
  std::vector<std::uint64_t> bits;
  double squares = 0;
};

/// Series less their means.
struct Panels {
  Panels(std::span<const Readings> all, std::size_t origin, std::size_t places)
      : panels((all.size() + panel_width - 1) / panel_width, std::vector<PanelRow>(places)) {
    for (const Readings& series : all) {
      add(series, series.first - origin);
    }
  }

  void add(const Readings& series, std::size_t first) {
    std::vector<PanelRow>& panel = panels[presences.size() / panel_width];
    const std::size_t lane = presences.size() % panel_width;
    Presence& own =
        presences.emplace_back(Presence{{}, std::vector<std::uint64_t>(panel.size() / 64 + 1)});
    double sum = 0;
    double count = 0;
    for (const double value : series.values) {
      sum += std::isnan(value) ? 0 : value;
      count += std::isnan(value) ? 0 : 1;
    }
    const double mean = sum / count;
    for (std::size_t i = 0; i < series.values.size(); ++i) {
      if (std::isnan(series.values[i])) {
        continue;
      }
      const auto place = static_cast<std::uint32_t>(first + i);
      const double value = panel[place][lane] = series.values[i] - mean;
      own.squares += value * value;
      own.bits[place / 64] |= std::uint64_t{1} << place % 64;
      if (own.ranges.empty() || own.ranges.back().end != place) {
        own.ranges.push_back({place, place});
      }
      ++own.ranges.back().end;
    }
  }

  /// The sums of a panel's series, over the places of each of `others`.
  std::vector<PanelSums> sums_beside(std::size_t panel, const Panels& others) const {
    std::vector<PanelSums> running(1);
    running.reserve(panels[panel].size() + 1);
    for (const PanelRow& row : panels[panel]) {
      PanelSums next = running.back();
      for (std::size_t lane = 0; lane < panel_width; ++lane) {
        next.values[lane] += row[lane];
        next.squares[lane] += row[lane] * row[lane];
      }
      running.push_back(next);
    }
    std::vector<PanelSums> sums;
    sums.reserve(others.presences.size());
    for (const Presence& other : others.presences) {
      sums.push_back(sum_ranges(running, other.ranges));
    }
    return sums;
  }

  std::vector<std::vector<PanelRow>> panels;
  std::vector<Presence> presences;
};

double pearson(double both, double first, double second) {
  return std::clamp(both / (std::sqrt(first) * std::sqrt(second)), -1.0, 1.0);
}

// Welford's way, in which a constant has no variance at all.
double correlate_alone(const Readings& a, const Readings& b) {
  double count = 0;
  std::array<double, 2> means{};
  std::array<double, 3> sums{};
  for (std::size_t place = std::max(a.first, b.first);
       place < std::min(a.first + a.values.size(), b.first + b.values.size()); ++place) {
    const double x = a.values[place - a.first];
    const double y = b.values[place - b.first];
    if (!std::isnan(x) && !std::isnan(y)) {
      const std::array steps = {x - means[0], y - means[1]};
      ++count;
      means = {means[0] + steps[0] / count, means[1] + steps[1] / count};
      sums = {sums[0] + steps[0] * (y - means[1]), sums[1] + steps[0] * (x - means[0]),
              sums[2] + steps[1] * (y - means[1])};
    }
  }
  return sums[1] > 0 && sums[2] > 0 ? pearson(sums[0], sums[1], sums[2])
                                    : std::numeric_limits<double>::quiet_NaN();
}

/// One series of a pair, over the places that they share.
struct Half {
  const Readings& readings;
  const Presence& presence;
  double sum;
  double squares;
};

PairCorrelation correlation_of(const Half& a, const Half& b, double products) {
  constexpr double least_share = 1e-3;
  const std::size_t count = count_common(a.presence.bits, b.presence.bits);
  const auto n = static_cast<double>(count);
  const double first = a.squares - a.sum * a.sum / n;
  const double second = b.squares - b.sum * b.sum / n;
  const bool is_sound =
      first > least_share * a.presence.squares && second > least_share * b.presence.squares;
  return {static_cast<std::int64_t>(count),
          is_sound ? pearson(products - a.sum * b.sum / n, first, second)
                   : correlate_alone(a.readings, b.readings)};
}

}  // namespace
}  // namespace detail

std::vector<PairCorrelation> correlate(std::span<const Readings> left,
                                       std::span<const Readings> right) {
  using namespace detail;
  std::size_t begin = std::numeric_limits<std::size_t>::max();
  std::size_t end = 0;
  for (const std::span<const Readings> side : {left, right}) {
    for (const Readings& series : side) {
      begin = series.values.empty() ? begin : std::min(begin, series.first);
      end = series.values.empty() ? end : std::max(end, series.first + series.values.size());
    }
  }
  const Panels ours(left, begin, end - std::min(begin, end));
  const Panels theirs(right, begin, end - std::min(begin, end));
  std::vector<std::vector<PanelSums>> their_sums(theirs.panels.size());
  for (std::size_t b = 0; b < their_sums.size(); ++b) {
    their_sums[b] = theirs.sums_beside(b, ours);
  }
  std::vector<PairCorrelation> all(left.size() * right.size());
  for (std::size_t a = 0; a < ours.panels.size(); ++a) {
    const std::vector<PanelSums> our_sums = ours.sums_beside(a, theirs);
    for (std::size_t b = 0; b < theirs.panels.size(); ++b) {
      const PanelSquare products = multiply_panels(ours.panels[a], theirs.panels[b]);
      for (std::size_t i = a * panel_width; i < std::min((a + 1) * panel_width, left.size()); ++i) {
        for (std::size_t j = b * panel_width; j < std::min((b + 1) * panel_width, right.size());
             ++j) {
          const std::size_t row = i % panel_width;
          const std::size_t lane = j % panel_width;
          all[i * right.size() + j] = correlation_of(
              {left[i], ours.presences[i], our_sums[j].values[row], our_sums[j].squares[row]},
              {right[j], theirs.presences[j], their_sums[b][i].values[lane],
               their_sums[b][i].squares[lane]},
              products[row][lane]);
        }
      }
    }
  }
  return all;
}

}  // namespace quern
