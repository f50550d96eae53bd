#include "table/parts/column_code.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "aggregate/key_table.h"
#include "columns/storage.h"
#include "kernels/int_range.h"
#include "kernels/planes.h"
#include "quern/error.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

using Int = std::int64_t;
using Limits = std::numeric_limits<Int>;

// The rows of the least and greatest value from `begin` up to `end`; of a null if all are null.
template <class T>
std::array<std::uint32_t, 2> find_extremes(const T* values, const std::uint8_t* nulls,
                                           std::size_t begin, std::size_t end) {
  while (nulls != nullptr && nulls[begin] != 0 && begin + 1 < end) {
    ++begin;
  }
  T least = values[begin];
  T greatest = least;
  std::array rows = {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(begin)};
  for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
    const T value = values[row];
    if ((value < least || value > greatest) && (nulls == nullptr || nulls[row] == 0)) {
      (value < least ? least : greatest) = value;
      rows[value == least ? 0 : 1] = row;
    }
  }
  return rows;
}

// Divides the values by what they all are multiples of, such as a second's nanoseconds.
Int divide_out(std::span<Int> values) {
  Int divisor = 0;
  for (const Int value : values) {
    if (value == Limits::min() || divisor == 1) {
      return 1;
    }
    divisor = divisor != 0 && value % divisor == 0 ? divisor : std::gcd(divisor, value);
  }
  for (Int& value : values.first(divisor > 1 ? values.size() : 0)) {
    value /= divisor;
  }
  return std::max<Int>(divisor, 1);
}

// The least power of ten that makes all values whole, which go to `out`; 0 if there is none.
Int find_scale(std::span<const double> values, Int* out) {
  constexpr Int greatest_scale = 1'000'000'000'000;
  constexpr std::size_t step = 4096;
  Int scale = 1;
  for (std::size_t begin = 0; begin < values.size() && scale <= greatest_scale;) {
    if (scale_decimals(values.subspan(begin, std::min(step, values.size() - begin)),
                       static_cast<double>(scale), out + begin)) {
      begin += step;
    } else {
      scale *= 10;
      begin = 0;
    }
  }
  return scale <= greatest_scale ? scale : 0;
}

void encode_floats(const Column& values, CodedColumn& coded) {
  const std::span<const double> floats = values.floats();
  const std::span<Int> words = coded.words.ints();
  if (const Int scale = find_scale(floats, words.data()); scale != 0) {
    coded.code.scale = scale;
    return;
  }
  const bool is_narrow = std::ranges::all_of(floats, [](double value) {
    return StoredType(Type::Float64, 32).holds(value) && static_cast<float>(value) == value;
  });
  coded.code.element = {Element::Kind::Float, is_narrow ? 4U : 8U};
  for (std::size_t row = 0; row < floats.size(); ++row) {
    const double value = values.is_null(row) ? std::nan("") : floats[row];
    words[row] = is_narrow ? std::bit_cast<std::int32_t>(static_cast<float>(value))
                           : std::bit_cast<Int>(value);
  }
}

void encode_texts(const Column& values, CodedColumn& coded) {
  KeyTable table({Type::Text});
  const std::span<Int> words = coded.words.ints();
  for (std::size_t begin = 0; begin < values.size(); begin += batch_rows) {
    Column some(Type::Text);
    some.append(values, begin, std::min(batch_rows, values.size() - begin));
    const std::size_t rows = some.size();
    std::ranges::copy(table.insert(Batch(rows, {share(std::move(some))})),
                      words.subspan(begin).begin());
  }
  const Batch texts = table.keys();
  const RowList order = sort_rows(texts, leading_keys(1));
  RowList places(order.size());
  for (std::uint32_t place = 0; place < order.size(); ++place) {
    places[order[place]] = place;
  }
  for (Int& word : words) {
    word = places[static_cast<std::size_t>(word)];
  }
  coded.code.dictionary = take(texts[0], order);
}

Int unused_number(std::span<const Int> values, Int greatest) {
  if (greatest != Limits::max()) {
    return greatest + 1;
  }
  std::vector<Int> used(values.begin(), values.end());
  std::ranges::sort(used);
  Int number = Limits::min();
  for (const Int value : used) {
    number += value == number ? 1 : 0;
  }
  return number;
}

Element narrowest(Int least, Int greatest) {
  for (const std::size_t width : {1U, 2U, 4U}) {
    const Int span = Int{1} << (8 * width);
    if (least >= 0 ? greatest < span : least >= -span / 2 && greatest < span / 2) {
      return {least >= 0 ? Element::Kind::Unsigned : Element::Kind::Signed, width};
    }
  }
  return {Element::Kind::Signed, 8};
}

// Picks the number for null and the element, once the words of the other rows are known.
void fit_integers(const Column& values, CodedColumn& coded) {
  const std::span<Int> words = coded.words.ints();
  Int least = words[coded.extremes[0]];
  Int greatest = words[coded.extremes[1]];
  if (values.may_have_nulls() &&
      std::count(Storage::nulls(values), Storage::nulls(values) + words.size(), 1) != 0) {
    const Int null = values.type() == Type::Text
                         ? static_cast<Int>(coded.code.dictionary.size()) - 1
                         : unused_number(words, greatest);
    for (std::size_t row = 0; row < words.size(); ++row) {
      words[row] = values.is_null(row) ? null : words[row];
    }
    coded.code.null = null;
    least = std::min(least, null);
    greatest = std::max(greatest, null);
  }
  coded.code.element = narrowest(least, greatest);
}

// The rows of each chunk's least, greatest, first and last value. Sets the extremes of all.
RowList find_bounds(const Column& values, std::size_t chunk_rows, CodedColumn& coded) {
  const bool is_float = coded.code.element.kind == Element::Kind::Float;
  const auto extremes_of = [is_float](const Column& column, const Column& words, std::size_t begin,
                                      std::size_t end) {
    const std::uint8_t* nulls = column.may_have_nulls() ? Storage::nulls(column) : nullptr;
    if (is_float || nulls != nullptr) {
      return is_float ? find_extremes(column.floats().data(), nulls, begin, end)
                      : find_extremes(words.ints().data(), nulls, begin, end);
    }
    const std::span own = words.ints().subspan(begin, end - begin);
    const auto row_of = [&](Int value) {
      return static_cast<std::uint32_t>(&*std::ranges::find(own, value) - words.ints().data());
    };
    const IntRange range = range_of_ints(own);
    return std::array{row_of(range.least), row_of(range.greatest)};
  };
  RowList rows;
  for (std::size_t begin = 0; begin < values.size(); begin += chunk_rows) {
    const std::size_t end = std::min(begin + chunk_rows, values.size());
    const auto [least, greatest] = extremes_of(values, coded.words, begin, end);
    rows.insert(rows.end(), {least, greatest, static_cast<std::uint32_t>(begin),
                             static_cast<std::uint32_t>(end - 1)});
  }
  const auto [least, greatest] =
      extremes_of(take(values, rows), take(coded.words, rows), 0, rows.size());
  coded.extremes = {rows[least], rows[greatest]};
  return rows;
}

Column look_up(const Column& dictionary, std::span<const Int> codes) {
  RowList places(codes.size());
  const auto [least, greatest] = range_of_ints(codes);
  if (least < 0 || greatest >= std::ssize(dictionary)) {
    throw Error("a text is not in its dictionary");
  }
  std::ranges::transform(codes, places.begin(),
                         [](Int code) { return static_cast<std::uint32_t>(code); });
  return take(dictionary, places);
}

// `words` are those of `values`, and hold the bits of floats of that width.
void widen_floats(Column& values, std::span<Int> words, std::size_t width) {
  for (Int& word : words.first(width == 4 ? words.size() : 0)) {
    word = std::bit_cast<Int>(double{std::bit_cast<float>(static_cast<std::uint32_t>(word))});
  }
  nan_to_null(values);
}

}  // namespace

CodedColumn encode_column(const Column& values, std::size_t chunk_rows) {
  CodedColumn coded{{values.type()}, Storage::uninitialized(Type::Int64, values.size()), {}, {}};
  if (values.type() == Type::Text) {
    encode_texts(values, coded);
  } else if (values.type() == Type::Float64) {
    encode_floats(values, coded);
  } else {
    std::ranges::copy(values.ints(), coded.words.ints().begin());
    coded.code.multiplier = divide_out(coded.words.ints());
  }
  const RowList bounds = find_bounds(values, chunk_rows, coded);
  if (coded.code.element.kind != Element::Kind::Float) {
    fit_integers(values, coded);
  }
  for (const std::uint32_t row : bounds) {
    coded.bounds.push_back(coded.words.ints()[row]);
  }
  return coded;
}

Attributes ColumnCode::attributes() const {
  Attributes all = {{"type", std::string(type_name(type))}};
  for (const auto& [name, number] : {std::pair("multiplier", multiplier), {"scale", scale}}) {
    if (number != 1) {
      all[name] = number;
    }
  }
  if (null) {
    all["null"] = *null;
  }
  return all;
}

void ColumnCode::read(const Attributes& attributes) {
  const auto number = [&](const char* name) {
    return attributes.contains(name) ? std::optional(std::get<Int>(attributes.at(name)))
                                     : std::nullopt;
  };
  type = type_named(std::get<std::string>(attributes.at("type"))).value_or(Type::Null);
  multiplier = number("multiplier").value_or(1);
  scale = number("scale").value_or(1);
  null = number("null");
}

Column ColumnCode::decode(const std::uint8_t* planes, std::size_t stride, std::size_t count) const {
  const Planes stored{planes, stride, element.width, element.kind == Element::Kind::Signed};
  const bool is_scaled = type == Type::Float64 && element.kind != Element::Kind::Float;
  Column values = Storage::uninitialized(type == Type::Text ? Type::Int64 : type, count);
  const std::span words(reinterpret_cast<Int*>(Storage::words(values)), count);
  if (!is_scaled || null) {
    unpack_integers(stored, null ? 1 : multiplier, words);
  }
  if (type == Type::Text) {
    return look_up(dictionary, words);
  }
  std::uint8_t* nulls = null ? Storage::make_nulls(values) : nullptr;
  for (std::size_t row = 0; null && row < count; ++row) {
    nulls[row] = words[row] == *null ? 1 : 0;
    words[row] = nulls[row] != 0 ? 0 : words[row] * multiplier;
  }
  if (is_scaled) {
    unpack_decimals(stored, static_cast<double>(scale), values.floats());
    for (std::size_t row = 0; null && row < count; ++row) {
      words[row] = nulls[row] != 0 ? 0 : words[row];
    }
  } else if (type == Type::Float64) {
    widen_floats(values, words, element.width);
  }
  return values;
}

}  // namespace quern::detail
