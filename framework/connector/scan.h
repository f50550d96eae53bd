#pragma once

// How rows leave a Source, beyond the public interface: converted on demand, and with a place if
// they are bad.

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include "columns/fault.h"
#include "columns/rows.h"
#include "quern/source.h"

namespace quern::detail {

class Dictionary;

/// Rows whose values are not converted yet, so that those of filtered rows never are.
class LazyRows {
 public:
  virtual ~LazyRows() = default;

  virtual std::size_t size() const = 0;

  /// A column's values in the listed rows, which ascend. A fault's row is an index into that list.
  virtual ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const = 0;

  /// If a column is stored as codes of a dictionary that is short beside the rows that use it:
  /// that, and the codes of all rows. Else a null pointer.
  virtual const Dictionary* codes(std::size_t /*column*/, RowSpan& /*codes*/) const {
    return nullptr;
  }
};

/// Rows that are converted already. The batch must outlive them.
class ReadyRows final : public LazyRows {
 public:
  explicit ReadyRows(const Batch& batch) : batch_(batch) {}

  std::size_t size() const override { return batch_.rows(); }
  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& /*faults*/) const override {
    const Column& values = batch_[column];
    return rows.size() == size() ? batch_.columns()[column] : share(take(values, rows));
  }

 private:
  const Batch& batch_;
};

class TextRows : public LazyRows {
 public:
  /// Where a row starts in its Source or Chunk, and its bytes.
  virtual std::uint64_t position(std::size_t row) const = 0;
  virtual std::string_view text(std::size_t row) const = 0;
};

/// A bad row that ends the job. Its place is looked up only if it proves to be the first.
struct InputError : std::exception {
  InputError(std::uint64_t at, Fault raised) : position(at), fault(std::move(raised)) {}
  const char* what() const noexcept override { return fault.cause.c_str(); }

  std::uint64_t position;
  Fault fault;
};

class LazyScan : public Scan {
 public:
  virtual void emit_lazily(const TextRows& rows) = 0;
  /// For rows that have no places, so that none can be set aside.
  virtual void emit_unplaced(const LazyRows& rows) = 0;

  /// Sets a bad row aside if the input allows that, and otherwise throws an InputError.
  virtual void reject(std::uint64_t position, Fault fault, std::string_view text) = 0;

  /// Where the split's first row starts. Not called if no row starts in the split.
  virtual void starts_at(std::uint64_t position) = 0;
  /// Where the first row after the split starts.
  virtual void ends_at(std::uint64_t position) = 0;

  virtual void count_left_out(const std::string& reason, std::uint64_t rows) = 0;
  virtual void count_replaced(const std::string& column, std::uint64_t values) = 0;
};

struct Place {
  std::string file;
  std::uint64_t line = 0;

  /// Such as "prices.csv:12".
  std::string text() const;
};

/// Keeps the bad rows of a job. Only rank 0's is used.
class RejectLog {
 public:
  virtual ~RejectLog() = default;

  virtual void start() = 0;
  /// In input order. Throws if there are too many.
  virtual void add(const Place& place, std::string_view cause, std::string_view text) = 0;
  /// Just before the job's output is published.
  virtual void commit() = 0;
};

}  // namespace quern::detail
