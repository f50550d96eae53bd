#include "columns/streaks.h"

#include <algorithm>
#include <array>

#include "columns/search.h"

namespace quern::detail {
namespace {

using Word = std::uint64_t;

template <std::size_t Width>
struct Streak {
  std::array<Word, Width> value;
  std::size_t end;
};

template <std::size_t Width>
Streak<Width> streak_from(const Word* words, std::size_t row, std::size_t rows) {
  constexpr std::size_t at_once = 8;
  Streak<Width> streak{{}, row + 1};
  std::copy_n(words + row * Width, Width, streak.value.begin());
  const auto goes_on_for = [&](std::size_t count) {
    Word differences = 0;
    for (std::size_t i = 0; i < count * Width; ++i) {
      differences |= words[streak.end * Width + i] ^ streak.value[i % Width];
    }
    return differences == 0;
  };
  while (streak.end + at_once <= rows && goes_on_for(at_once)) {
    streak.end += at_once;
  }
  while (streak.end < rows && goes_on_for(1)) {
    ++streak.end;
  }
  return streak;
}

// It gives up as soon as they are too many so far, which in most columns is within a few rows.
template <std::size_t Width>
bool try_to_put(Bytes& out, const Word* words, std::size_t rows) {
  constexpr std::size_t trial_bytes = 4 * sizeof(Streak<Width>);
  const std::size_t start = out.size();
  std::size_t bytes = 0;
  put(out, bytes);
  for (std::size_t row = 0; row < rows;) {
    const Streak streak = streak_from<Width>(words, row, rows);
    row = streak.end;
    bytes += sizeof streak;
    if (bytes > std::min(trial_bytes + row, rows)) {
      out.resize(start + sizeof bytes);
      return false;
    }
    put(out, streak);
  }
  std::memcpy(&out[start], &bytes, sizeof bytes);
  return bytes != 0;
}

template <std::size_t Width>
void spread(std::string_view streaks, Word* words, Stride chosen) {
  const auto streak_at = [streaks](std::size_t index) {
    return WireReader(streaks.substr(index * sizeof(Streak<Width>))).get<Streak<Width>>();
  };
  for (std::size_t done = 0, index = 0; done < chosen.count; ++index) {
    const std::size_t row = chosen.first + done * chosen.step;
    index = gallop(index, streaks.size() / sizeof(Streak<Width>),
                   [&](std::size_t i) { return streak_at(i).end > row; });
    const auto [value, end] = streak_at(index);
    const std::size_t count = (end - 1 - row) / chosen.step + 1;
    for (const std::size_t stop = std::min(done + count, chosen.count); done < stop; ++done) {
      std::memcpy(words + done * Width, value.data(), sizeof value);
    }
  }
}

}  // namespace

bool put_streaks(Bytes& out, const Word* words, std::size_t rows, std::size_t width) {
  return (width == 1 ? try_to_put<1> : try_to_put<2>)(out, words, rows);
}

bool get_streaks(WireReader& in, Word* words, std::size_t width, Stride chosen) {
  const std::string_view streaks = in.get_text();
  if (!streaks.empty()) {
    (width == 1 ? spread<1> : spread<2>)(streaks, words, chosen);
  }
  return !streaks.empty();
}

}  // namespace quern::detail
