#include "common/column_names.h"

#include <algorithm>
#include <map>

#include "columns/names.h"

namespace quern::detail {
namespace {

/// A name in lower case, less its digits, spaces and punctuation.
class Letters {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit Letters(std::string_view name) : letters_(lower(name)) {
    std::erase_if(letters_, [](char c) { return (c & 0x80) == 0 && (c < 'a' || c > 'z'); });
  }

  bool is(Words words) const { return std::ranges::count(words, letters_) != 0; }
  bool starts_with(Words words) const {
    return std::ranges::any_of(words, [this](auto word) { return letters_.starts_with(word); });
  }
  bool ends_with(Words words) const {
    return std::ranges::any_of(words, [this](auto word) { return letters_.ends_with(word); });
  }

 private:
  std::string letters_;
};

}  // namespace

bool is_named_like_symbol(std::string_view name) {
  const Letters letters(name);
  return letters.ends_with({"symbol", "ticker", "代码"}) ||
         letters.is({"sym", "tscode", "stockcode", "secid", "securityid", "cusip", "sedol", "isin",
                     "ric", "symroot", "tic"});
}

bool is_named_like_key(std::string_view name) {
  return is_named_like_symbol(name) || name == "#" || lower(name).ends_with("_id") ||
         Letters(name).is({"id", "index", "key", "name", "label", "no", "nr", "num", "number",
                           "rank", "row", "seq"});
}

bool is_named_like_volume(std::string_view name) {
  const Letters letters(name);
  return letters.starts_with({"volume"}) || letters.ends_with({"vol", "volume", "qty", "成交量"});
}

bool is_named_like_date(std::string_view name) {
  const Letters letters(name);
  const bool is_amount =
      is_named_like_volume(name) || letters.ends_with({"today", "yesterday", "perday", "intraday"});
  return letters.starts_with({"date"}) || letters.ends_with({"date", "datum", "yymmdd", "日期"}) ||
         (letters.ends_with({"day"}) && !is_amount);
}

bool is_named_like_time(std::string_view name) {
  const Letters letters(name);
  return letters.starts_with({"time"}) || letters.ends_with({"time", "zeit", "时间"});
}

std::vector<std::optional<std::uint32_t>> match_names(const std::vector<std::string>& wanted,
                                                      const std::vector<std::string>& names) {
  std::vector<std::optional<std::uint32_t>> matches(wanted.size());
  std::vector<bool> is_taken(names.size());
  for (const bool exact : {true, false}) {
    std::multimap<std::string, std::uint32_t> free;
    for (std::uint32_t i = 0; i < names.size(); ++i) {
      if (!is_taken[i]) {
        free.emplace(exact ? names[i] : lower(names[i]), i);
      }
    }
    for (std::size_t i = 0; i < wanted.size() && !free.empty(); ++i) {
      const std::string name = exact ? wanted[i] : lower(wanted[i]);
      if (const auto found = free.lower_bound(name);
          !matches[i] && found != free.end() && found->first == name) {
        matches[i] = found->second;
        is_taken[found->second] = true;
        free.erase(found);
      }
    }
  }
  return matches;
}

std::vector<std::string> distinct_names(std::vector<std::string> names) {
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) {
    uses[name] = 0;
  }
  for (std::string& name : names) {
    if (std::size_t& count = uses[name]; count == 0) {
      count = 1;
    } else {
      for (const std::string stem = name + '_'; !uses.emplace(name, 1).second;) {
        name = stem + std::to_string(++count);
      }
    }
  }
  return names;
}

}  // namespace quern::detail
