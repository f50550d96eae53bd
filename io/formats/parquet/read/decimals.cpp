#include "formats/parquet/read/decimals.h"

#include "common/typed_values.h"
#include "formats/parquet/kernels.h"
#include "kernels/planes.h"

namespace quern::detail::parquet {

Column decimal_column(const ValueType& type, const RawValues& raw, Faults& faults) {
  constexpr std::size_t longest = 512;
  const DecimalReader reader(type.name, type.type.type, type.scale, type.must_be_exact);
  const bool is_integer = type.physical == Physical::Int32 || type.physical == Physical::Int64;
  Column out = Storage::uninitialized(type.type.type, raw.count);
  if (is_integer && reader.divisor() != 0 && raw.texts == nullptr && raw.count != 0) {
    const std::span wholes(reinterpret_cast<std::int64_t*>(Storage::words(out)), raw.count);
    if (const auto [least, greatest] = widen_integers(raw.bytes, raw.width, false, wholes);
        least > -DecimalReader::exact_limit && greatest < DecimalReader::exact_limit) {
      unscale_decimals(wholes, reader.divisor());
      return out;
    }
  }
  for (std::uint32_t row = 0; row < raw.count; ++row) {
    const std::string_view bytes = raw[row];
    if (is_integer) {
      reader.store(bytes.size() == 4 ? bits_at<std::int32_t>(bytes.data())
                                     : bits_at<std::int64_t>(bytes.data()),
                   out, row, faults);
    } else if (bytes.size() <= longest) {
      reader.store(bytes, out, row, faults);
    } else {
      throw damaged("a decimal has more than 512 bytes");
    }
  }
  return out;
}

}  // namespace quern::detail::parquet
