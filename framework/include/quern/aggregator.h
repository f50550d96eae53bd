#pragma once

#include <cstdint>
#include <span>

#include "quern/batch.h"
#include "quern/column.h"

namespace quern {

/// A combiner: one aggregate function's running states, for many groups. Each thread has its own.
///
/// A group's rows reach any number of Aggregators in any order, and their states are merged in any
/// order. The output is the same on every layout only if neither order changes the result.
class Aggregator {
 public:
  virtual ~Aggregator() = default;

  /// Adds empty states until there are `groups`.
  virtual void grow(std::size_t groups) = 0;

  /// Adds row i of the function's arguments to the state of `groups[i]`.
  virtual void update(const Batch& arguments, std::span<const std::uint32_t> groups) = 0;

  /// The states, a row a group, in columns whose number and types never vary.
  virtual Batch save() const = 0;

  /// Adds row i of states that `save` made to the state of `groups[i]`.
  virtual void merge(const Batch& states, std::span<const std::uint32_t> groups) = 0;

  /// The results, a row a group.
  virtual Column finish() const = 0;

  /// About how much memory the states take, which decides when they spill. Called often.
  virtual std::size_t bytes() const = 0;
};

}  // namespace quern
