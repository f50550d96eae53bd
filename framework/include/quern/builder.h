#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quern/batch.h"

namespace quern {

namespace detail {
struct Building;
}  // namespace detail

/// One value on its way into a BatchBuilder. It does not own text or columns.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a row is written as a list of plain values.
  Value(std::nullopt_t /*null*/) {}
  /// For any type but Text, in the units that `Type` gives.
  template <std::integral T>
  Value(T number) : type_(Type::Int64), int_(static_cast<std::int64_t>(number)) {
    if (int_ < 0 && number > T{}) {
      throw_overflow();
    }
  }
  Value(char) = delete;  // which would be a number
  Value(double number) : type_(Type::Float64), float_(number) {}
  Value(std::string_view text) : type_(Type::Text), text_(text) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value(std::nullopt)) {}
  // NOLINTEND(google-explicit-constructor)

  /// A row of a column, whatever its type and even if it is null.
  Value(const Column& column, std::size_t row);

 private:
  friend class BatchBuilder;

  [[noreturn]] static void throw_overflow();

  Type type_ = Type::Null;
  std::int64_t int_ = 0;
  double float_ = 0;
  std::string_view text_;
};

/// Takes the output rows of a map or reduce function. The engine makes it.
class BatchBuilder {
 public:
  /// Adds a row: a value for each column of the output's schema, as in `add({name, 2024, 1.5})`.
  /// An integer fits a float column; any other mismatch throws.
  void add(std::initializer_list<Value> row);

  /// Adds a row of a batch that has the output's columns.
  void add_row(const Batch& batch, std::size_t row);

  /// Adds all rows of such a batch. Whole columns are the fastest way to hand over results.
  void add_rows(const Batch& batch);

  /// Adds to one of `Summary::counters`.
  void count(std::string_view counter, std::int64_t amount = 1);

 private:
  friend struct detail::Building;

  BatchBuilder(const Schema& schema, std::function<void(const Batch&)> on_full);

  void check_width(std::size_t columns) const;
  void append(std::size_t column, const Value& value);
  void end_rows(std::size_t rows);
  void flush();

  const Schema& schema_;
  std::function<void(const Batch&)> on_full_;
  std::vector<Column> columns_;
  std::size_t rows_ = 0;
  std::map<std::string, std::int64_t, std::less<>> counters_;
};

}  // namespace quern
