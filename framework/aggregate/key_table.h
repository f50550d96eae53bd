#pragma once

#include <cstdint>
#include <vector>

#include "aggregate/dense_keys.h"
#include "columns/dictionary.h"
#include "columns/rows.h"

namespace quern::detail {

/// Numbers distinct keys from 0, in the order in which they are first inserted.
/// Null is a key like any other, and -0 is 0.
class KeyTable {
 public:
  static constexpr std::uint32_t missing = DenseKeys::missing;
  static constexpr std::size_t max_columns = 64;

  explicit KeyTable(std::vector<Type> types);

  /// The number of each row's key.
  RowList insert(const Batch& keys);
  /// The same, or `missing`. Many threads may call it at once.
  RowList find(const Batch& keys) const;

  std::size_t size() const { return size_; }
  std::size_t bytes() const;

  /// The keys, in the order of their numbers.
  Batch keys() const;

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = missing;
  };

  template <class Table>
  static RowList look_up(Table& table, const Batch& keys);
  template <class Table>
  static RowList look_up_each(Table& table, const Batch& keys);
  template <std::size_t Width, class Table>
  static RowList look_up_rows(Table& table, const Batch& batch);
  static Buffer empty_slots(std::size_t count);
  std::span<Slot> slots() { return {slots_.as<Slot>(), slots_.size() / sizeof(Slot)}; }
  std::span<const Slot> slots() const { return {slots_.as<Slot>(), slots_.size() / sizeof(Slot)}; }
  void make_slots(std::size_t most_keys);
  void place(Slot slot);
  void index_anew();
  RowList insert_densely(const Column& keys);

  std::vector<Type> types_;
  /// A key is `width_` words: its columns' values, then a bit for each that is null. A long text's
  /// cell has its offset in the column's dictionary.
  std::size_t width_ = 1;
  Buffer keys_;
  std::vector<TextDictionary> dictionaries_;
  Buffer slots_ = empty_slots(16);
  DenseKeys dense_;  // in place of the slots, while it is in use
  std::size_t size_ = 0;
};

}  // namespace quern::detail
