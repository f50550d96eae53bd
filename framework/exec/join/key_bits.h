#pragma once

#include <cstdint>
#include <vector>

#include "cluster/cluster.h"
#include "kernels/int_range.h"
#include "quern/batch.h"

namespace quern::detail {

/// A set of keys, each of one column, that may seem to hold some others. Integers that lie close
/// have a bit each. Any other key sets three bits of one word, as in a Bloom filter.
class KeyBits {
 public:
  /// Unless `range` is empty, all keys that are not null lie in it.
  KeyBits(std::uint64_t keys, IntRange range);

  /// For many threads.
  void add(const Batch& key);

  /// Gives each rank the keys of all. Collective.
  void share(Cluster& cluster);

  Column may_hold(const Batch& key) const;

  /// Equal for equal sets.
  Bytes identity() const;

 private:
  void set(std::size_t word, std::uint64_t bits);

  std::uint64_t first_ = 0;
  std::uint64_t span_ = 0;  // of the integers from `first_`, or 0 for hashes. Its own bit stays 0.
  std::vector<std::uint64_t> words_;
};

}  // namespace quern::detail
