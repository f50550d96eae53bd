#pragma once

// Searches for the first index from `first` up to `end` that `is_past`, or else `end`. All indices
// after it must be past too.

#include <algorithm>

namespace quern::detail {

template <class Index, class IsPast>
Index bisect(Index first, Index end, IsPast is_past) {
  while (first < end) {
    const Index middle = first + (end - first) / 2;
    is_past(middle) ? end = middle : first = middle + 1;
  }
  return first;
}

/// For one that is mostly near `first`.
template <class Index, class IsPast>
Index gallop(Index first, Index end, IsPast is_past) {
  Index step = 1;
  for (; step < end - first && !is_past(first + step - 1); step *= 2) {
    first += step;
  }
  return bisect(first, step < end - first ? first + step - 1 : end, is_past);
}

/// For one that is mostly at `guess`, or a little after it.
template <class Index, class IsPast>
Index search_near(Index first, Index guess, Index end, IsPast is_past) {
  guess = std::clamp(guess, first, end);
  return guess != first && is_past(guess - 1) ? bisect(first, guess - 1, is_past)
                                              : gallop(guess, end, is_past);
}

}  // namespace quern::detail
