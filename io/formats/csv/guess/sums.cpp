#include "formats/csv/guess/sums.h"

#include <algorithm>
#include <cmath>

#include "columns/names.h"
#include "connector/splits.h"
#include "formats/csv/machine.h"
#include "formats/csv/rows.h"
#include "kernels/number_spelling.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

/// One number of the last row, under one decimal mark, and the sum of the column above it.
struct Claim {
  std::uint32_t field;
  char mark;
  double total;
  double rounding;  ///< half of its last decimal
  long double sum = 0;
  std::uint64_t terms = 0;  ///< that are not 0
  double largest = 0;
  bool has_negatives = false;

  void add(double value) {
    sum += value;
    terms += value != 0 ? 1U : 0U;
    largest = std::max(largest, std::abs(value));
    has_negatives = has_negatives || value < 0;
  }

  void add(std::string_view text) {
    if (const std::optional<double> plain = parse_float(text); plain && mark == '.') {
      add(*plain);
      return;
    }
    const auto number = read_number(text, mark);
    if (const std::optional<double> value = number ? number->to_float() : std::nullopt) {
      add(*value);
    } else {
      has_negatives = true;  // It may stand for anything.
    }
  }

  /// A spreadsheet adds the values that it holds, and then rounds each of them and the total.
  double tolerance() const {
    const double drift = 3 * std::sqrt(static_cast<double>(terms));
    const double size = std::abs(total);
    return std::max({rounding, 1e-9 * size,
                     rounding == 0 ? std::min(drift / 2, 1e-4 * size)
                                   : std::min(drift * rounding, 1e-2 * size)});
  }
  bool holds() const { return std::abs(sum - total) <= tolerance(); }
  /// Small numbers of both signs may well add up to one of them, and so may one that dwarfs all.
  bool is_no_accident() const {
    const double unit = rounding == 0 ? 1 : 2 * rounding;
    const double least = has_negatives ? 1e4 : terms >= 10 ? 1 : 100;
    return terms >= 3 && std::abs(total) > least * unit &&
           std::abs(std::abs(total) - largest) > std::max(1e-6 * largest, tolerance());
  }
  bool is_passed() const { return !has_negatives && sum > total && !holds(); }
  bool is_ahead() const { return terms != 0 && !has_negatives && !is_passed(); }
};

class Adder final : public RowHandler {
 public:
  Adder(const std::vector<std::string>& values, const Dialect& dialect) : dialect_(dialect) {
    for (std::uint32_t field = 0; field < values.size(); ++field) {
      for (const char mark : {'.', ','}) {
        if (const auto number = read_number(values[field], mark)) {
          const double rounding = number->exponent < 0 ? std::pow(10, number->exponent) / 2 : 0;
          claims.push_back({field, mark, number->to_float().value_or(0), rounding});
        }
      }
    }
  }

  void on_rows(const IndexedBlock& block, RowSpan firsts) override {
    std::string scratch;
    rows += firsts.size();
    for (Claim& claim : claims) {
      for (const std::uint32_t first : firsts) {
        claim.add(trim_spaces(
            decode_field(block.raw(Line{first + claim.field, 1}), dialect_, scratch).text));
      }
    }
  }
  void on_bad_row(std::uint64_t /*offset*/, const Fault& /*fault*/,
                  std::string_view /*row*/) override {}

  // A column with losses may yet come back to any total, so it counts only if all have them.
  bool is_refuted() const {
    return std::ranges::any_of(claims, &Claim::is_passed) &&
           std::ranges::none_of(claims, &Claim::is_ahead);
  }

  std::vector<Claim> claims;
  std::uint64_t rows = 0;

 private:
  const Dialect& dialect_;
};

// A sum of many terms is no accident, though other columns may hold means. Of a few rows, all
// numbers must be sums, and there must be two unless a label speaks for it.
bool are_sums(const Adder& adder, bool is_labelled) {
  std::size_t sums = 0;
  bool are_all = adder.rows >= 2;
  for (auto claim = adder.claims.begin(); claim != adder.claims.end();) {
    const auto next = std::find_if(claim, adder.claims.end(),
                                   [&](const Claim& other) { return other.field != claim->field; });
    const auto held = std::find_if(claim, next, [](const Claim& each) { return each.holds(); });
    if (held != next && held->is_no_accident()) {
      return true;
    }
    are_all = are_all && held != next;
    sums += held != next && held->total != 0 ? 1U : 0U;
    claim = next;
  }
  return are_all && sums > (is_labelled ? 0U : 1U);
}

}  // namespace

bool holds_sums(const std::vector<std::string>& values, const Text& file, std::uint64_t end,
                const Layout& layout, bool is_labelled) {
  constexpr std::uint64_t step = 16 << 10;
  Adder adder(values, layout.dialect);
  if (values.size() != layout.fields || adder.claims.empty()) {
    return false;
  }
  const std::uint64_t seen_end = end <= file.size() ? end : file.size() / 2;
  try {
    for (std::uint64_t begin = layout.preamble.size(); begin < seen_end;) {
      begin = read_rows(file, layout, begin, std::min(begin + step, seen_end), 0, adder);
      if (begin < end && adder.is_refuted()) {
        return false;
      }
    }
  } catch (const InputError&) {
    return false;  // The job reports it.
  }
  if (seen_end < end) {
    return std::ranges::any_of(adder.claims, &Claim::is_ahead);
  }
  return are_sums(adder, is_labelled);
}

}  // namespace quern::detail
