#include "table/commits/manifest.h"

#include <algorithm>

namespace quern::detail {
namespace {

int compare_keys(const Batch& a, const Batch& b) {
  return compare_rows(a, 0, b, 0, leading_keys(a.columns().size()));
}

std::ptrdiff_t place_of(const std::vector<Partition>& partitions, const Batch& key) {
  const auto is_before = [&](const Partition& partition) {
    return compare_keys(partition.key, key) < 0;
  };
  return std::ranges::partition_point(partitions, is_before) - partitions.begin();
}

}  // namespace

Schema TableDefinition::whole_schema() const {
  Schema whole = schema;
  whole.push_back({"#import", Type::Int64});
  whole.push_back({"#row", Type::Int64});
  for (std::size_t level = 0; level < levels.size(); ++level) {
    whole.push_back({"#level" + std::to_string(level), levels[level].key_type()});
  }
  return whole;
}

SortKeys TableDefinition::row_order() const {
  SortKeys keys;
  for (const std::size_t column : order) {
    keys.push_back({column});
  }
  keys.push_back({import_column()});
  return keys;
}

std::vector<bool> TableDefinition::columns_of(const TableIndex& index) const {
  std::vector<bool> held(width());
  for (const auto* columns : {&index.on, &index.with, &order}) {
    for (const std::size_t column : *columns) {
      held[column] = true;
    }
  }
  held[row_column()] = true;
  return held;
}

std::vector<StoredFile> Part::files() const {
  std::vector<StoredFile> all = {file};
  all.insert(all.end(), indexes.begin(), indexes.end());
  if (deletions) {
    all.push_back(*deletions);
  }
  return all;
}

const Partition* Manifest::find(const Batch& key) const {
  const auto found = partitions.begin() + place_of(partitions, key);
  return found != partitions.end() && compare_keys(found->key, key) == 0 ? &*found : nullptr;
}

Partition& Manifest::at(const Batch& key) {
  const auto place = partitions.begin() + place_of(partitions, key);
  return find(key) != nullptr ? *place : *partitions.insert(place, {key, {}});
}

void Manifest::remove_parts(const std::function<bool(const Partition&, const Part&)>& goes) {
  for (Partition& partition : partitions) {
    std::erase_if(partition.parts, [&](const Part& part) { return goes(partition, part); });
  }
  std::erase_if(partitions, [](const Partition& partition) { return partition.parts.empty(); });
}

std::vector<Part*> Manifest::parts() {
  std::vector<Part*> all;
  for (Partition& partition : partitions) {
    for (Part& part : partition.parts) {
      all.push_back(&part);
    }
  }
  return all;
}

std::vector<StoredFile> Manifest::files() const {
  std::vector<StoredFile> all;
  for (const Partition& partition : partitions) {
    for (const Part& part : partition.parts) {
      std::ranges::move(part.files(), std::back_inserter(all));
    }
  }
  return all;
}

Bounds Manifest::part_bounds() const {
  std::vector<Batch> all;
  for (const Partition& partition : partitions) {
    for (const Part& part : partition.parts) {
      all.push_back(part.bounds);
    }
  }
  const auto ends = [&](std::size_t row) {
    std::vector<ColumnPtr> columns(definition.width());
    for (std::size_t i = 0; i < definition.schema.size(); ++i) {
      Column values(definition.schema[i].type);
      for (const Batch& bounds : all) {
        values.append(bounds[i], row, 1);
      }
      columns[i] = share(std::move(values));
    }
    return Batch(all.size(), std::move(columns));
  };
  return {ends(0), ends(1)};
}

void put_file(Bytes& out, const StoredFile& file) {
  put_text(out, file.path);
  put(out, file.bytes);
  put(out, file.checksum);
  put(out, file.seal);
}

StoredFile get_file(WireReader& in) {
  return {std::string(in.get_text()), in.get<std::uint64_t>(), in.get<std::uint64_t>(),
          in.get<std::optional<std::uint64_t>>()};
}

}  // namespace quern::detail
