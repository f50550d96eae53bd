#pragma once

// Values as the formats that have types of their own hold them, such as Parquet and Arrow.

#include <bit>
#include <optional>
#include <string>
#include <string_view>

#include "columns/fault.h"
#include "columns/long_text.h"
#include "columns/storage.h"
#include "columns/utf8.h"
#include "quern/error.h"

namespace quern::detail {

double half_value(std::uint16_t bits);

/// Sets a row to `text`, and returns whether that is UTF-8. It reads 12 bytes even of a shorter
/// one.
inline bool store_padded_text(std::string_view text, Column& out, std::size_t row) {
  constexpr std::uint64_t high_bits = 0x8080'8080'8080'8080;
  std::uint64_t bits = 0;
  if (text.size() <= TextCell::inline_bytes) {
    const auto& mask = inline_text_masks[text.size()];
    const std::array words = {bits_at<std::uint64_t>(text.data()) << 32 & mask[0],
                              bits_at<std::uint64_t>(text.data() + 4) & mask[1]};
    Storage::words(out)[2 * row] = words[0] | text.size();
    Storage::words(out)[2 * row + 1] = words[1];
    bits = words[0] | words[1];
  } else {
    Storage::cells(out)[row] = Storage::make_cell(out, text);
    bits = or_of_pieces(text.size(), [text](auto load) { return load(text); });
  }
  return (bits & high_bits) == 0 || is_utf8(text);
}

/// Why a value cannot be one of `type`, as in "does not fit int64".
std::string_view misfit_reason(Type type);

/// Gives decimals the values that the same digits would have in CSV.
class DecimalReader {
 public:
  /// The quotient of two exact floats is the nearest, and a float holds 15 digits.
  static constexpr std::int64_t exact_limit = 1'000'000'000'000'000;

  /// `type` is float64 or text, or int64 at a `scale` of 0.
  DecimalReader(std::string name, Type type, int scale, bool must_be_exact);

  /// If whole numbers under the limit are only to be divided, by what; else 0.
  double divisor() const { return divisor_; }

  /// Sets a row to an unscaled value.
  void store(std::int64_t whole, Column& out, std::uint32_t row, Faults& faults) const {
    if (divisor_ != 0 && -exact_limit < whole && whole < exact_limit) {
      Storage::words(out)[row] =
          std::bit_cast<std::uint64_t>(static_cast<double>(whole) / divisor_);
    } else if (type_ == Type::Int64) {
      Storage::words(out)[row] = static_cast<std::uint64_t>(whole);
    } else {
      store_digits(std::to_string(whole), out, row, faults);
    }
  }
  /// The same from big-endian bytes, in two's complement.
  void store(std::string_view bytes, Column& out, std::uint32_t row, Faults& faults) const;

 private:
  void store_digits(std::string digits, Column& out, std::uint32_t row, Faults& faults) const;

  std::string name_;
  Type type_;
  std::size_t scale_;
  bool must_be_exact_;
  double divisor_ = 0;
};

/// The seconds by which the clock of `zone`, such as "Asia/Tokyo" or "+09:00", is ahead of UTC at
/// each instant. Throws if there is no such zone.
Column zone_offsets(const std::string& zone, const Column& instants);

/// For a job that uses such a column.
Error nested_column(const std::string& name);

}  // namespace quern::detail
