#pragma once

#include <vector>

#include "aggregate/key_table.h"
#include "columns/wire.h"
#include "series/asof.h"

namespace quern::detail {

/// The times of an as-of join's left rows, by key. They show which right rows can never match.
/// Its batches hold the keys and then the time, which is of a type that holds integers.
class AsofTimes {
 public:
  /// What one thread remembers between batches.
  struct Cursors {
    struct Cursor {
      std::size_t place = 0;    // among the key's times, of its last right row
      std::uint64_t batch = 0;  // that had this row
      std::uint32_t best = 0;   // of the batch's rows in that place
    };
    std::vector<Cursor> by_key;
    std::uint64_t batches = 0;
  };

  explicit AsofTimes(std::vector<Type> key_types) : keys_(std::move(key_types)) {}

  void add(const Batch& rows);
  std::size_t bytes() const {
    return keys_.bytes() + keys_.size() * 64 + count_ * sizeof(std::int64_t);
  }

  void save(Bytes& out) const;
  /// Adds what `save` wrote.
  void load(WireReader& in);

  std::size_t keys() const { return times_.size(); }
  /// Needed for each key before `useful_rows`. For many threads.
  void sort(std::size_t key);

  /// The right rows that have a left row at or after them, less some that a later right row of the
  /// batch hides from all of those. For many threads.
  RowList useful_rows(const Batch& rows, const AsofRule& rule, Cursors& cursors) const;

 private:
  KeyTable keys_;
  std::vector<std::vector<std::int64_t>> times_;
  std::size_t count_ = 0;
};

}  // namespace quern::detail
