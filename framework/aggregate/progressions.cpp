#include "aggregate/progressions.h"

#include <algorithm>

#include "columns/storage.h"
#include "columns/wire.h"

namespace quern::detail {
namespace {

// Only progressions whose ranges overlap are spelt out.
std::optional<std::int64_t> least_repeat(std::vector<Progression>& list) {
  for (Progression& values : list) {
    values = values.step < 0 ? Progression{values.last, values.first, -values.step} : values;
  }
  std::ranges::stable_sort(list, {}, &Progression::first);  // The faster one on a few sorted runs.
  std::vector<std::int64_t> all;
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = end) {
    for (std::int64_t reach = list[begin].last; end < list.size() && list[end].first <= reach;) {
      reach = std::max(reach, list[end++].last);
    }
    all.clear();
    for (std::size_t i = begin; i < end && end - begin > 1; ++i) {
      for (all.push_back(list[i].first); all.back() != list[i].last;) {
        all.push_back(all.back() + list[i].step);
      }
    }
    std::ranges::sort(all);
    if (const auto repeat = std::ranges::adjacent_find(all); repeat != all.end()) {
      return *repeat;
    }
  }
  return std::nullopt;
}

}  // namespace

void Progressions::for_each_group(
    const std::function<void(std::size_t, std::vector<Progression>&)>& visit) const {
  std::vector<Entry> by_group = entries_;
  std::ranges::stable_sort(by_group, {}, &Entry::group);
  std::vector<Progression> list;
  for (std::size_t i = 0; i < by_group.size(); ++i) {
    list.push_back(by_group[i].values);
    if (i + 1 == by_group.size() || by_group[i + 1].group != by_group[i].group) {
      visit(by_group[i].group, list);
      list.clear();
    }
  }
}

Column Progressions::save(std::size_t groups) const {
  Column saved(Type::Text, groups);
  for_each_group([&](std::size_t group, const std::vector<Progression>& list) {
    Storage::cells(saved)[group] = Storage::make_cell(
        saved, {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Progression)});
  });
  return saved;
}

void Progressions::merge(const Column& saved, RowSpan groups) {
  for (std::size_t row = 0; row < groups.size(); ++row) {
    for (WireReader in(saved.text(row)); !in.done();) {
      add(groups[row], in.get<Progression>());
    }
  }
}

Column Progressions::least_repeats(Type type, std::size_t groups, const More& more) const {
  Column results = null_column(type, groups);
  for_each_group([&](std::size_t group, std::vector<Progression>& list) {
    more(group, list);
    if (const auto repeat = least_repeat(list)) {
      results.ints()[group] = *repeat;
      Storage::make_nulls(results)[group] = 0;
    }
  });
  return results;
}

}  // namespace quern::detail
