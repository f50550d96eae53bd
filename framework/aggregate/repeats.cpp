// repeated(x): the least value that a group has more than once. It is exact for any values, and
// costs little for those of price files: the days of a year, and times at even steps.

#include <array>
#include <bit>
#include <limits>

#include "aggregate/aggregates.h"
#include "aggregate/progressions.h"
#include "aggregate/row_order.h"
#include "columns/calendar.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;

constexpr Int no_value = std::numeric_limits<Int>::min();

template <class Add>
void for_each_value(const Column& column, RowSpan groups, Add add) {
  const Int* values = values_of<Int>(column);
  const std::uint8_t* nulls = column.may_have_nulls() ? Storage::nulls(column) : nullptr;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (nulls == nullptr || nulls[row] == 0) {
      add(groups[row], values[row]);
    }
  }
}

/// For each group, a bit for each day of one year. Each word of them has an array of its own, so
/// the rows of one day, in a sweep through the groups, touch little memory.
struct Years {
  static constexpr std::size_t words = 6;

  void resize(std::size_t groups) {
    starts.resize(groups, no_value);
    for (std::vector<std::uint64_t>& word : bits) {
      word.resize(groups);
    }
  }

  /// Returns false if the day has no bit here, or was marked before.
  bool mark(std::size_t group, Int day) {
    const std::uint64_t place = place_of(group, day);
    const std::uint64_t bit = std::uint64_t{1} << (place % 64);
    if (place >= 64 * words || (bits[place / 64][group] & bit) != 0) {
      return false;
    }
    bits[place / 64][group] |= bit;
    return true;
  }

  /// Marks the days after the first for as long as they are new and have their bits in its word,
  /// which so stays in a register. Returns how many they are.
  std::size_t mark_near(std::size_t group, std::span<const Int> days) {
    const std::uint64_t word = place_of(group, days[0]) / 64;
    if (word >= words) {
      return 0;
    }
    std::uint64_t marks = bits[word][group];
    std::size_t count = 1;
    for (; count < days.size(); ++count) {
      const std::uint64_t place = place_of(group, days[count]) - 64 * word;
      if (place >= 64 || (marks >> place & 1) != 0) {
        break;
      }
      marks |= std::uint64_t{1} << place;
    }
    bits[word][group] = marks;
    return count - 1;
  }

  /// Marks a day for each group from `first`, for about as long as all have the same bit and it is
  /// new to them. Returns how many they are.
  std::size_t mark_alike(std::size_t first, std::span<const Int> days) {
    const std::uint64_t place = place_of(first, days[0]);
    return place >= 64 * words
               ? 0
               : mark_each(days, &starts[first], static_cast<Int>(place), &bits[place / 64][first]);
  }

  std::uint64_t place_of(std::size_t group, Int day) const {
    return static_cast<std::uint64_t>(day) - static_cast<std::uint64_t>(starts[group]);
  }

  std::vector<Int> starts;  // `no_value` before a group's first day
  std::array<std::vector<std::uint64_t>, words> bits;
};

template <class Visit>
void for_each_day(Int start, std::size_t word, std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(start + static_cast<Int>(64 * word) + std::countr_zero(bits));
  }
}

/// Marks the days of the year of a group's first date. Other days and repeats go to a list.
class RepeatedDays final : public Aggregator {
 public:
  void grow(std::size_t groups) override { years_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    const auto add = [this](std::uint32_t group, Int day) {
      if (!years_.mark(group, day)) [[unlikely]] {
        add_slowly(group, day);
      }
    };
    if (arguments[0].may_have_nulls()) {
      for_each_value(arguments[0], groups, add);
      return;
    }
    const std::span days = arguments[0].ints();
    for_stretches(
        groups,
        [&](std::uint32_t group, std::size_t row, std::size_t rows) {
          for (std::span run = days.subspan(row, rows); !run.empty();) {
            add(group, run[0]);
            run = run.subspan(1 + years_.mark_near(group, run));
          }
        },
        [&](std::uint32_t first, std::size_t row, std::size_t rows) {
          auto i = static_cast<std::uint32_t>(years_.mark_alike(first, days.subspan(row, rows)));
          for (; i < rows; ++i) {
            add(first + i, days[row + i]);
          }
        },
        [&](std::uint32_t group, std::size_t row) { add(group, days[row]); });
  }

  Batch save() const override {
    Batch states(size(), {share(others_.save(size()))});
    states.add(tabulate(Type::Int64, size(), [this](std::size_t i) { return years_.starts[i]; }));
    for (const std::vector<std::uint64_t>& word : years_.bits) {
      states.add(tabulate(Type::Int64, size(), [&](std::size_t i) { return word[i]; }));
    }
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    others_.merge(states[0], groups);
    std::array<const std::uint64_t*, Years::words> bits{};
    for (std::size_t word = 0; word < Years::words; ++word) {
      bits[word] = Storage::words(states[2 + word]);
    }
    const Int* starts = values_of<Int>(states[1]);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      Int& start = years_.starts[groups[row]];
      start = start == no_value ? starts[row] : start;
      for (std::size_t word = 0; word < Years::words; ++word) {
        std::uint64_t& own = years_.bits[word][groups[row]];
        const std::uint64_t fitting = start == starts[row] ? ~own : 0;
        own |= bits[word][row] & fitting;
        for_each_day(starts[row], word, bits[word][row] & ~fitting, [&](Int day) {
          others_.add(groups[row], {day, day});
        });
      }
    }
  }

  Column finish() const override {
    return others_.least_repeats(Type::Date, size(), [this](std::size_t group, auto& list) {
      for (std::size_t word = 0; word < Years::words; ++word) {
        for_each_day(years_.starts[group], word, years_.bits[word][group], [&](Int day) {
          if (!list.back().absorb({day, day})) {
            list.push_back({day, day});
          }
        });
      }
    });
  }

  std::size_t bytes() const override {
    return size() * (1 + Years::words) * sizeof(Int) + others_.bytes();
  }

 private:
  std::size_t size() const { return years_.starts.size(); }

  [[gnu::noinline]] void add_slowly(std::uint32_t group, Int day) {
    if (years_.starts[group] == no_value) {
      years_.starts[group] = to_days({to_civil(day).year, 1, 1});
      years_.mark(group, day);
    } else {
      others_.add(group, {day, day});
    }
  }

  Years years_;
  Progressions others_;
};

/// Each group extends one progression for as long as its values allow.
class RepeatedValues final : public Aggregator {
 public:
  explicit RepeatedValues(Type type) : type_(type) {}

  void grow(std::size_t groups) override { open_.resize(groups, {.step = no_value}); }

  void update(const Batch& arguments, RowSpan groups) override {
    for_each_value(arguments[0], groups,
                   [this, all = open_.data()](std::uint32_t group, Int value) {
                     Progression& open = all[group];
                     Int step = 0;
                     if (!__builtin_sub_overflow(value, open.last, &step) && step != 0 &&
                         step != no_value && (step == open.step || open.step == 0)) {
                       open = {open.first, value, step};
                     } else {
                       start(group, {value, value});
                     }
                   });
  }

  Batch save() const override {
    Batch states(open_.size(), {share(closed_.save(open_.size()))});
    for (const auto part : {&Progression::first, &Progression::last, &Progression::step}) {
      states.add(
          tabulate(Type::Int64, open_.size(), [&](std::size_t i) { return open_[i].*part; }));
    }
    return states;
  }

  void merge(const Batch& states, RowSpan groups) override {
    closed_.merge(states[0], groups);
    const auto [firsts, lasts, steps] =
        std::array{states[1].ints(), states[2].ints(), states[3].ints()};
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (steps[row] != no_value) {
        start(groups[row], {firsts[row], lasts[row], steps[row]});
      }
    }
  }

  Column finish() const override {
    return closed_.least_repeats(type_, open_.size(), [this](std::size_t group, auto& list) {
      list.push_back(open_[group]);
    });
  }

  std::size_t bytes() const override {
    return open_.size() * sizeof(Progression) + closed_.bytes();
  }

 private:
  void start(std::uint32_t group, Progression values) {
    if (open_[group].step != no_value) {
      closed_.add(group, open_[group]);
    }
    open_[group] = values;
  }

  Type type_;
  std::vector<Progression> open_;  // whose step is `no_value` before the first value
  Progressions closed_;
};

}  // namespace

void add_repeats(Aggregates& aggregates) {
  aggregates["repeated"] = [](Call& call) {
    call.expect_count(1);
    const Type type = call.type(0);
    if (type == Type::Float64 || type == Type::Text) {
      call.fail_at(0, "repeated takes integers, dates and times",
                   "for other values, compare count(x) with count_distinct(x)");
    }
    return Aggregate{type, call.arguments(), [type]() -> std::unique_ptr<Aggregator> {
                       if (type == Type::Date) {
                         return std::make_unique<RepeatedDays>();
                       }
                       return std::make_unique<RepeatedValues>(type);
                     }};
  };
}

}  // namespace quern::detail
