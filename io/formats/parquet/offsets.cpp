#include "formats/parquet/offsets.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "columns/calendar.h"
#include "columns/offsets.h"

namespace quern::detail::parquet {

OffsetChanges parse_offsets(std::string_view note) {
  OffsetChanges changes;
  std::istringstream in{std::string(note)};
  in.imbue(std::locale::classic());
  char colon = 0;
  for (std::int64_t instant = 0, offset = 0; in >> instant >> colon >> offset;) {
    changes.emplace(changes.empty() ? std::numeric_limits<std::int64_t>::min() : instant, offset);
  }
  return in.eof() ? changes : throw damaged("its note of offsets cannot be read");
}

void SeenOffsets::add(const Stretch& stretch) {
  const std::array key{static_cast<std::int64_t>(stretch.column),
                       floor_div(stretch.first, nanos_per_day), stretch.offset};
  Stretch& known = stretches_.try_emplace(key, stretch).first->second;
  known.first = std::min(known.first, stretch.first);
  known.last = std::max(known.last, stretch.last);
}

void SeenOffsets::add(std::size_t column, const Column& values,
                      std::span<const std::int64_t> offsets) {
  const auto instants = values.ints();
  std::optional<Stretch> open;
  for (std::size_t row = 0; row < instants.size(); ++row) {
    if (values.is_null(row)) {
      continue;
    }
    if (open && (open->offset != offsets[row] || floor_div(open->first, nanos_per_day) !=
                                                     floor_div(instants[row], nanos_per_day))) {
      add(*open);
      open.reset();
    }
    open = Stretch{column, open ? std::min(open->first, instants[row]) : instants[row],
                   open ? std::max(open->last, instants[row]) : instants[row], offsets[row]};
  }
  if (open) {
    add(*open);
  }
}

void SeenOffsets::add(const Schema& schema, std::span<const Batch> pieces) {
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (const std::optional<std::size_t> hidden = offsets_of(schema, column)) {
      for (const Batch& piece : pieces) {
        add(column, piece[column], piece[*hidden].ints());
      }
    }
  }
}

Bytes SeenOffsets::save() const {
  Bytes bytes;
  for (const auto& [key, stretch] : stretches_) {
    put(bytes, stretch);
  }
  return bytes;
}

void SeenOffsets::merge(std::string_view saved) {
  for (WireReader in(saved); !in.done();) {
    add(in.get<Stretch>());
  }
}

std::vector<KeyValue> SeenOffsets::notes(const Schema& schema) const {
  std::map<std::size_t, std::vector<Stretch>> by_column;
  for (const auto& [key, stretch] : stretches_) {
    by_column[stretch.column].push_back(stretch);
  }
  std::vector<KeyValue> notes;
  for (auto& [column, all] : by_column) {
    std::ranges::sort(all, {}, &Stretch::first);
    const auto overlap = [](const Stretch& a, const Stretch& b) { return a.last >= b.first; };
    if (std::ranges::adjacent_find(all, overlap) != all.end() ||
        std::ranges::all_of(all, [](const Stretch& each) { return each.offset == 0; })) {
      continue;
    }
    std::string note;
    for (std::size_t i = 0; i < all.size(); ++i) {
      note += i == 0 || all[i].offset != all[i - 1].offset
                  ? fmt::format("{}:{} ", all[i].first, all[i].offset)
                  : "";
    }
    notes.push_back({std::string(offsets_key) + schema[column].name, note});
  }
  return notes;
}

}  // namespace quern::detail::parquet
