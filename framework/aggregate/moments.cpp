#include "aggregate/moments.h"

#include <limits>

namespace quern::detail {
namespace {

void add_term(ExactNumber& sum, Int128 mantissa, int exponent) {
  sum.add_bits(static_cast<Uint128>(mantissa < 0 ? -mantissa : mantissa), exponent, mantissa < 0);
}

}  // namespace

void Outliers::add(std::span<const Term> row, std::size_t product_count, int times) {
  count += times;
  const auto finite = [row](std::size_t i) {
    return Int128{row[i].is_infinite() ? 0 : row[i].mantissa};
  };
  for (std::size_t i = 0; i < row.size(); ++i) {
    add_term(sums[i], finite(i) * times, row[i].exponent);
  }
  for (std::size_t k = 0; k < product_count; ++k) {
    const auto [a, b] = factors_of(k, row.size());
    add_term(products[k], finite(a) * finite(b) * times, row[a].exponent + row[b].exponent);
  }
  if (std::ranges::any_of(row, &Term::is_infinite)) {
    const Int128 sign = row[0].mantissa * (row.size() > 1 ? finite(1) : 1);
    plus_infinities += sign >= 0 ? times : 0;
    minus_infinities += sign <= 0 ? times : 0;
  }
}

void Outliers::add(const Outliers& other) {
  count += other.count;
  plus_infinities += other.plus_infinities;
  minus_infinities += other.minus_infinities;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i].add(other.sums[i]);
  }
  for (std::size_t k = 0; k < products.size(); ++k) {
    products[k].add(other.products[k]);
  }
}

void Outliers::clear() {
  count = plus_infinities = minus_infinities = 0;
  std::ranges::for_each(sums, &ExactNumber::clear);
  std::ranges::for_each(products, &ExactNumber::clear);
}

double Outliers::infinite_part() const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return (plus_infinities != 0 ? infinity : 0) - (minus_infinities != 0 ? infinity : 0);
}

std::size_t Outliers::bytes() const {
  return sizeof(Outliers) + sums[0].bytes() + sums[1].bytes() + products[0].bytes() +
         products[1].bytes() + products[2].bytes();
}

void Outliers::save(Bytes& out) const {
  put(out, count);
  put(out, plus_infinities);
  put(out, minus_infinities);
  for (const ExactNumber& sum : sums) {
    sum.save(out);
  }
  for (const ExactNumber& product : products) {
    product.save(out);
  }
}

Outliers Outliers::load(WireReader& in) {
  Outliers outliers;
  outliers.count = in.get<std::int64_t>();
  outliers.plus_infinities = in.get<std::int64_t>();
  outliers.minus_infinities = in.get<std::int64_t>();
  for (ExactNumber& sum : outliers.sums) {
    sum = ExactNumber::load(in);
  }
  for (ExactNumber& product : outliers.products) {
    product = ExactNumber::load(in);
  }
  return outliers;
}

Scaled OutlierSums::spread(std::size_t k) const {
  thread_local ExactNumber count;  // Kept for their memory.
  thread_local ExactNumber spread;
  count.clear();
  spread.clear();
  count.add(all_.count);
  const auto [a, b] = factors_of(k, columns_);
  spread.add_product(count, all_.products[k]);
  spread.add_product(all_.sums[a], all_.sums[b], true);
  return spread.rounded();
}

}  // namespace quern::detail
