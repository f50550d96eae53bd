#pragma once

#include <iterator>
#include <optional>
#include <utility>

#include "quern/batch.h"
#include "quern/error.h"

namespace quern {

/// The rows of one key, in order, as a reduce function gets them. They come a batch at a time and
/// only once, so a group may be larger than memory:
///
///     for (const Batch& rows : group) { ... }
class Group {
 public:
  virtual ~Group() = default;

  /// One row: the group's keys.
  virtual const Batch& key() const = 0;

  /// The next rows, of which there is at least one; nothing at the group's end.
  virtual std::optional<Batch> next() = 0;

  class Iterator {
   public:
    explicit Iterator(Group& group) : group_(&group), rows_(group.next()) {}

    const Batch& operator*() const { return *rows_; }  // NOLINT(bugprone-unchecked-optional-access)
    Iterator& operator++() {
      rows_ = group_->next();
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return !rows_; }

   private:
    Group* group_;
    std::optional<Batch> rows_;
  };

  /// Throws if it is called twice for one group.
  Iterator begin() {
    if (std::exchange(has_begun_, true)) {
      throw Error("a group's rows come only once", "keep the batches that a second pass needs");
    }
    return Iterator(*this);
  }
  static std::default_sentinel_t end() { return {}; }

 protected:
  /// For an object that stands for one group after another.
  void begin_anew() { has_begun_ = false; }

 private:
  bool has_begun_ = false;
};

}  // namespace quern
