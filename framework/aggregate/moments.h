#pragma once

// Exact sums of the values of one column or two, and of their products.
//
// The values of a group are nearly always of like size. Then they are integers on one binary grid,
// and their sums fit integers of fixed width: `Moments`. Any other row goes to `Outliers`. Both are
// exact, so no result depends on which of them has a row.

#include <algorithm>
#include <array>
#include <cstdint>

#include "aggregate/int256.h"
#include "columns/storage.h"

namespace quern::detail {

/// `mantissa` times 2 to the `exponent`: any int64 or float64, with nothing lost.
struct Term {
  static constexpr int infinite_exponent = 972;

  std::int64_t mantissa = 0;
  int exponent = 0;

  static Term at(const Column& numbers, std::size_t row) {
    const auto bits = static_cast<std::int64_t>(Storage::words(numbers)[row]);
    if (numbers.type() != Type::Float64) {
      return {bits, 0};
    }
    constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
    const auto biased = static_cast<int>(bits >> 52 & 0x7FF);
    const std::int64_t size = (bits & (hidden_bit - 1)) | (biased != 0 ? hidden_bit : 0);
    const std::int64_t sign = bits >> 63;
    return {(size ^ sign) - sign, std::max(biased, 1) - 1075};
  }

  bool is_infinite() const { return exponent == infinite_exponent; }
};

/// The columns that product k multiplies: of one column, xx; of two, xy, yy and xx.
constexpr std::array<std::size_t, 2> factors_of(std::size_t k, std::size_t columns) {
  return {k == 1 ? 1U : 0U, k == 2 ? 0 : columns - 1};
}

/// The sums of any rows, on the heap. An infinite value is counted, and summed as 0.
struct Outliers {
  /// Adds a row if `times` is 1, and takes it back if -1.
  void add(std::span<const Term> row, std::size_t product_count, int times);
  void add(const Outliers& other);
  void clear();

  /// The sum over the rows with an infinity of x, or of x times a finite y; 0 if there are none.
  double infinite_part() const;

  std::size_t bytes() const;
  void save(Bytes& out) const;
  static Outliers load(WireReader& in);

  std::int64_t count = 0;
  std::int64_t plus_infinities = 0;  // An undefined term counts as both.
  std::int64_t minus_infinities = 0;
  std::array<ExactNumber, 2> sums;
  std::array<ExactNumber, 3> products;
};

/// The sums of up to 2^47 rows whose sizes lie within a factor of 2^27, in plain bytes.
template <std::size_t Columns, std::size_t Products>
class Moments {
 public:
  using Row = std::array<Term, Columns>;

  /// Adds a row if `Times` is 1, or returns false if it is an outlier. If -1, takes back a row that
  /// it was offered, and returns what it did then: a grid only grows, so an outlier stays one.
  template <int Times>
  [[gnu::always_inline]] bool add(const Row& row) {
    bool is_on_grid = true;
    for (std::size_t i = 0; i < Columns; ++i) {
      is_on_grid = is_on_grid && grids_[i].has(row[i]);
    }
    if (!is_on_grid && (Times < 0 || !widen_for(row))) [[unlikely]] {
      return false;
    }
    std::array<int, Columns> shifts{};
    for (std::size_t i = 0; i < Columns; ++i) {
      shifts[i] = (row[i].exponent - grids_[i].least) & 31;  // The mask is for zeros.
      sums_[i] += Int128{row[i].mantissa} * (Times * (std::int64_t{1} << shifts[i]));
    }
    for (std::size_t k = 0; k != Products; ++k) {
      const auto [a, b] = factors_of(k, Columns);
      const Int256 term =
          Int256::shifted(Int128{row[a].mantissa} * row[b].mantissa, shifts[a] + shifts[b]);
      products_[k] = Times > 0 ? products_[k] + term : products_[k] - term;
    }
    count_ += Times;
    return true;
  }

  /// Adds a row of integers that have at most 32 bits, to a state that has had only integers.
  [[gnu::always_inline]] void add_small(const std::array<std::int64_t, 2>& row) {
    for (std::size_t i = 0; i < Columns; ++i) {
      grids_[i] = {0, 0};
      sums_[i] += row[i];
    }
    for (std::size_t k = 0; k != Products; ++k) {
      const auto [a, b] = factors_of(k, Columns);
      products_[k].add(row[a] * row[b]);
    }
    ++count_;
  }

  /// Returns false, and changes nothing, if no grid holds both.
  bool merge(Moments other) {
    if (count_ == 0) {
      *this = other;
      return true;
    }
    if (!widen(other.grids_)) {
      return false;
    }
    other.widen(grids_);
    for (std::size_t i = 0; i < Columns; ++i) {
      sums_[i] += other.sums_[i];
    }
    for (std::size_t k = 0; k != Products; ++k) {
      products_[k] = products_[k] + other.products_[k];
    }
    count_ += other.count_;
    return true;
  }

  void add_to(Outliers& all) const {
    for (std::size_t i = 0; i < Columns; ++i) {
      Int256::shifted(sums_[i], 0).add_to(all.sums[i], grids_[i].least);
    }
    for (std::size_t k = 0; k != Products; ++k) {
      products_[k].add_to(all.products[k], exponent_of_product(k));
    }
    all.count += count_;
  }

  std::int64_t count() const { return count_; }
  /// For a column of int64, which has no outliers.
  Int128 integer_sum() const { return sums_[0]; }

  Scaled sum(std::size_t i) const { return Int256::shifted(sums_[i], 0).rounded(grids_[i].least); }
  Scaled product(std::size_t k) const { return products_[k].rounded(exponent_of_product(k)); }

  /// n * sum(a * b) - sum(a) * sum(b), for the factors of product k.
  Scaled spread(std::size_t k) const {
    const auto [a, b] = factors_of(k, Columns);
    return (products_[k] * static_cast<std::uint64_t>(count_) - Int256::product(sums_[a], sums_[b]))
        .rounded(exponent_of_product(k));
  }

  static constexpr double infinite_part() { return 0; }

 private:
  // A value has at most 53 + 27 bits, so with 47 for the count, `spread` stays under 2^255.
  static constexpr int widest = 27;

  /// The exponents seen so far. The sums count in units of 2 to the least.
  struct Grid {
    std::int16_t least = 2000;
    std::int16_t most = -2000;

    bool has(Term term) const {
      return (term.exponent >= least && term.exponent <= most) || term.mantissa == 0;
    }
  };
  using Grids = std::array<Grid, 2>;  // A spare one takes the place of padding.

  int exponent_of_product(std::size_t k) const {
    const auto [a, b] = factors_of(k, Columns);
    return grids_[a].least + grids_[b].least;
  }

  [[gnu::noinline]] bool widen_for(Row row) {
    Grids wanted;
    for (std::size_t i = 0; i < Columns; ++i) {
      if (row[i].is_infinite()) {
        return false;
      }
      if (row[i].mantissa != 0) {
        wanted[i].least = wanted[i].most = static_cast<std::int16_t>(row[i].exponent);
      }
    }
    return widen(wanted);
  }

  bool widen(Grids wanted) {
    std::array<int, Columns> shifts{};
    for (std::size_t i = 0; i < Columns; ++i) {
      const Grid own = grids_[i];
      wanted[i] = {std::min(own.least, wanted[i].least), std::max(own.most, wanted[i].most)};
      if (wanted[i].most - wanted[i].least > widest) {
        return false;
      }
      shifts[i] = own.least <= own.most ? own.least - wanted[i].least : 0;
    }
    for (std::size_t i = 0; i < Columns; ++i) {
      sums_[i] <<= shifts[i];
    }
    for (std::size_t k = 0; k != Products; ++k) {
      const auto [a, b] = factors_of(k, Columns);
      products_[k] = products_[k] * (std::uint64_t{1} << (shifts[a] + shifts[b]));
    }
    grids_ = wanted;
    return true;
  }

  std::array<Int128, Columns> sums_{};
  std::array<Int256, Products> products_{};
  std::int64_t count_ = 0;
  Grids grids_;
};

/// Reads Outliers the way that Moments are read.
class OutlierSums {
 public:
  /// `all` must outlive it.
  OutlierSums(const Outliers& all, std::size_t columns) : all_(all), columns_(columns) {}

  std::int64_t count() const { return all_.count; }
  Scaled sum(std::size_t i) const { return all_.sums[i].rounded(); }
  Scaled product(std::size_t k) const { return all_.products[k].rounded(); }
  Scaled spread(std::size_t k) const;
  double infinite_part() const { return all_.infinite_part(); }

 private:
  const Outliers& all_;
  std::size_t columns_;
};

}  // namespace quern::detail
