#pragma once

// Conditions are words of 0 or 1. No branch here depends on a row.

#include <cstdint>
#include <span>

namespace quern::detail {

enum class Comparison : std::uint8_t { Equal, NotEqual, Less, LessOrEqual };

void compare_numbers(Comparison how, const std::int64_t* a, const std::int64_t* b,
                     std::span<std::int64_t> out);
void compare_numbers(Comparison how, const double* a, const double* b, std::span<std::int64_t> out);

/// Copies the rows of `from` in which the condition is 1. A row is `width` words, 1 or 2.
void copy_where(std::span<const std::int64_t> condition, const std::uint64_t* from,
                std::size_t width, std::uint64_t* to);
/// The same for bytes. A null `from` stands for zeros.
void copy_where(std::span<const std::int64_t> condition, const std::uint8_t* from,
                std::uint8_t* to);

}  // namespace quern::detail
