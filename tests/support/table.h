#pragma once

// Rows in memory, as the input of a job:
//
//   const Table table({{"symbol", texts({"A", "B"})}, {"close", floats({1.5, null})}});
//   const Job job = [&](Context& context) { return table.rows(context).where("close > 1"); };

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "quern/dataset.h"
#include "quern/source.h"

namespace quern::test {

constexpr std::nullopt_t null = std::nullopt;

Column ints(const std::vector<std::optional<std::int64_t>>& values, Type type = Type::Int64);
Column floats(const std::vector<std::optional<double>>& values);
Column texts(const std::vector<std::optional<std::string>>& values);

/// A Source of equally long columns. To the size of splits, a row counts as one byte.
class Table : public Source {
 public:
  explicit Table(const std::vector<std::pair<std::string, Column>>& columns);

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return batch_.rows(); }
  void read(Split split, Scan& scan) const override;

  Dataset rows(Context& context) const;

 private:
  Schema schema_;
  Batch batch_;
};

}  // namespace quern::test
