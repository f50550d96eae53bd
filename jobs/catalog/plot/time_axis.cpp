#include "catalog/plot/time_axis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>

#include "catalog/plot/figure.h"

namespace quern::catalog {
namespace {

constexpr double minute = 60;
constexpr double hour = 3600;
constexpr double day = 86'400;
constexpr double month = 30.436875 * day;
constexpr double year = 12 * month;

constexpr auto steps = std::to_array<double>(
    {0.001,     0.01,      0.05,       0.2,        1,           2,           5,           15,
     30,        minute,    2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour,
     2 * hour,  3 * hour,  6 * hour,   12 * hour,  day,         2 * day,     7 * day,     14 * day,
     month,     2 * month, 3 * month,  6 * month,  year,        2 * year,    5 * year,    10 * year,
     20 * year, 50 * year, 100 * year, 500 * year, 5000 * year});

std::tm fields_of(double seconds) {
  const auto whole = static_cast<std::time_t>(std::floor(seconds));
  std::tm fields{};
  gmtime_r(&whole, &fields);
  return fields;
}

std::string written(double seconds, const char* pattern) {
  const std::tm fields = fields_of(seconds);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

// The first round time from `seconds` on.
double round_up(double seconds, double step) {
  if (step < month) {
    const double origin = step >= 7 * day ? 4 * day : 0;  // a Monday
    return origin + std::ceil((seconds - origin) / step) * step;
  }
  const auto months = static_cast<int>(std::lround(step / month));
  const std::tm before = fields_of(std::ceil(seconds) - 1);
  const int next = (((before.tm_year + 1900) * 12 + before.tm_mon) / months + 1) * months;
  const std::chrono::sys_days start = std::chrono::year(next / 12) / (next % 12 + 1) / 1;
  return static_cast<double>(start.time_since_epoch().count()) * day;
}

struct Ticks {
  double step = 0;
  std::vector<double> times;
};

Ticks round_times(Type type, double first, double last, std::size_t most) {
  for (const double step : steps) {
    if ((type == Type::Date && step < day) || (last - first) / step > static_cast<double>(most)) {
      continue;
    }
    Ticks ticks{step, {}};
    for (double time = round_up(first, step); time <= last;) {
      ticks.times.push_back(time);
      time = round_up(time + step / 2, step);
    }
    if (ticks.times.empty()) {
      ticks = {type == Type::Date ? day : 1, {first}};
    }
    return ticks;
  }
  return {};
}

// A label gives the larger units only where they differ from those of the label before.
std::string label(Type type, double step, double time, const double* previous) {
  const auto is_new = [&](const char* pattern) {
    return previous == nullptr || written(*previous, pattern) != written(time, pattern);
  };
  if (step >= month) {
    return written(time, step >= year ? "%Y" : "%b %Y");
  }
  const std::string date = std::to_string(fields_of(time).tm_mday) + written(time, " %b");
  if (step >= day) {
    return date + (is_new("%Y") ? written(time, " %Y") : "");
  }
  std::string clock = written(time, step >= minute ? "%H:%M" : "%H:%M:%S");
  if (step < 1) {
    clock += fmt::format(".{:03}", std::lround((time - std::floor(time)) * 1000) % 1000);
  }
  return type != Type::Time && is_new("%F")
             ? date + (is_new("%Y") ? written(time, " %Y ") : " ") + clock
             : clock;
}

std::string axis(double from, double to, const std::vector<std::string>& ticks) {
  return fmt::format("set xrange [{}:{}]\nset xtics ({})\n", from, to, fmt::join(ticks, ", "));
}

}  // namespace

double seconds_at(const Column& times, std::size_t row) {
  return static_cast<double>(times.ints()[row]) * (times.type() == Type::Date ? day : 1e-9);
}

std::string axis_name(Type type) {
  return type == Type::Date ? "Date" : type == Type::Instant ? "Time (UTC)" : "Time";
}

std::string date_axis(double first, double last, std::size_t most) {
  const auto [step, times] = round_times(Type::Date, first, last, most);
  std::vector<std::string> ticks;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::string text = label(Type::Date, step, times[i], i == 0 ? nullptr : &times[i - 1]);
    ticks.push_back(fmt::format("{} {}", literal(text), times[i]));
  }
  const double margin = std::max((last - first) / 100, day / 2);
  return axis(first - margin, last + margin, ticks);
}

std::string counted_axis(Type type, const std::vector<double>& seconds, std::size_t most) {
  const std::size_t gap = seconds.size() / (most + 1) + 1;
  // The roundest times that still give a few labels, none of which touch.
  std::vector<std::string> ticks;
  for (std::size_t allowed = most; ticks.size() < (most + 1) / 2 && allowed < 64 * most;
       allowed *= 2) {
    const auto [step, times] = round_times(type, seconds.front(), seconds.back(), allowed);
    ticks.clear();
    const double* previous = nullptr;
    for (const double time : times) {
      const double* next = &*std::ranges::lower_bound(seconds, time);
      if (previous == nullptr || next >= previous + gap) {
        ticks.push_back(fmt::format("{} {}", literal(label(type, step, *next, previous)),
                                    next - seconds.data()));
        previous = next;
      }
    }
  }
  return axis(-1, static_cast<double>(seconds.size()), ticks);
}

}  // namespace quern::catalog
