// Plain loops, which the compiler vectorizes for each instruction set.

#include "kernels/conditions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conditions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quern::detail::HWY_NAMESPACE {
namespace {

template <class T>
void compare_all(Comparison how, const T* a, const T* b, std::span<std::int64_t> out) {
  std::int64_t* HWY_RESTRICT const results = out.data();
  const std::size_t rows = out.size();
  for (std::size_t i = 0; i < (how == Comparison::Equal ? rows : 0); ++i) {
    results[i] = a[i] == b[i] ? 1 : 0;
  }
  for (std::size_t i = 0; i < (how == Comparison::NotEqual ? rows : 0); ++i) {
    results[i] = a[i] != b[i] ? 1 : 0;
  }
  for (std::size_t i = 0; i < (how == Comparison::Less ? rows : 0); ++i) {
    results[i] = a[i] < b[i] ? 1 : 0;
  }
  for (std::size_t i = 0; i < (how == Comparison::LessOrEqual ? rows : 0); ++i) {
    results[i] = a[i] <= b[i] ? 1 : 0;
  }
}

void compare_ints(Comparison how, const std::int64_t* a, const std::int64_t* b,
                  std::span<std::int64_t> out) {
  compare_all(how, a, b, out);
}

void compare_floats(Comparison how, const double* a, const double* b, std::span<std::int64_t> out) {
  compare_all(how, a, b, out);
}

template <std::size_t Width, class T>
void blend(std::span<const std::int64_t> condition, const T* from, T* HWY_RESTRICT to) {
  for (std::size_t i = 0; i < condition.size(); ++i) {
    const auto mask = static_cast<T>(-condition[i]);
    for (std::size_t at = i * Width; at < i * Width + Width; ++at) {
      to[at] = static_cast<T>(to[at] ^ ((to[at] ^ from[at]) & mask));
    }
  }
}

void blend_words(std::span<const std::int64_t> condition, const std::uint64_t* from,
                 std::size_t width, std::uint64_t* to) {
  width == 1 ? blend<1>(condition, from, to) : blend<2>(condition, from, to);
}

void blend_bytes(std::span<const std::int64_t> condition, const std::uint8_t* from,
                 std::uint8_t* HWY_RESTRICT to) {
  if (from != nullptr) {
    blend<1>(condition, from, to);
    return;
  }
  for (std::size_t i = 0; i < condition.size(); ++i) {
    to[i] &= static_cast<std::uint8_t>(condition[i] ^ 1);
  }
}

}  // namespace
}  // namespace quern::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quern::detail {

HWY_EXPORT(compare_ints);
HWY_EXPORT(compare_floats);
HWY_EXPORT(blend_words);
HWY_EXPORT(blend_bytes);

void compare_numbers(Comparison how, const std::int64_t* a, const std::int64_t* b,
                     std::span<std::int64_t> out) {
  HWY_DYNAMIC_DISPATCH(compare_ints)(how, a, b, out);
}

void compare_numbers(Comparison how, const double* a, const double* b,
                     std::span<std::int64_t> out) {
  HWY_DYNAMIC_DISPATCH(compare_floats)(how, a, b, out);
}

void copy_where(std::span<const std::int64_t> condition, const std::uint64_t* from,
                std::size_t width, std::uint64_t* to) {
  HWY_DYNAMIC_DISPATCH(blend_words)(condition, from, width, to);
}

void copy_where(std::span<const std::int64_t> condition, const std::uint8_t* from,
                std::uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(blend_bytes)(condition, from, to);
}

}  // namespace quern::detail
#endif
