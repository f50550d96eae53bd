#pragma once

#include <map>

#include "quern/dataset.h"
#include "table/commits/transaction.h"

namespace quern::detail {

/// Rows that are to go from a transaction's next version. Each rank holds a bit for every row of
/// its share of their parts.
class Deletions {
 public:
  /// Runs `rows`, whose one column is the "#row" of rows of `read`: a version whose parts are all
  /// in the next one. Collective.
  Deletions(Transaction& transaction, Manifest read, const Dataset& rows);

  /// How many rows go from each part that loses any, by its file's path.
  const std::map<std::string, std::uint64_t>& counts() const { return counts_; }

  /// Removes the parts that have no row left, and gives the others new side files. Collective.
  void apply();

 private:
  using Bits = std::vector<std::uint8_t>;

  void exchange();
  StoredFile write(const Partition& partition, const Part& part, const Bits& bits) const;

  Transaction& transaction_;
  Manifest read_;
  std::vector<Part*> parts_;
  std::map<std::size_t, Bits> bits_;  // by part
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace quern::detail
