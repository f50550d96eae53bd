#pragma once

#include <memory>
#include <string>

#include "columns/fault.h"
#include "columns/rows.h"
#include "quern/arrow.h"

namespace quern::detail::arrow {

/// Turns the values of one column's arrays into quern's, as the reader of Parquet does its own.
class ColumnReader {
 public:
  ColumnReader(const ArrowSchema& schema, std::string name, const ReadOptions& options);

  const Field& field() const { return field_; }
  /// The zone of instants.
  const std::string& zone() const { return codes_of_ ? codes_of_->zone() : zone_; }
  /// Whether `read` can do anything but throw.
  bool is_readable() const;

  /// The listed rows, which count from `first`, and ascend if `are_sorted`.
  Column read(const ArrowArray& array, std::int64_t first, RowSpan rows, Faults& faults,
              bool are_sorted = true) const;

  /// About the memory that an array takes.
  std::uint64_t bytes(const ArrowArray& array) const;

 private:
  enum class Kind : std::uint8_t {
    Null,
    Bits,
    Signed,
    Unsigned,
    Float,
    Decimal,
    Text,
    TextView,
    FixedText,
    Nested,
    Unknown
  };
  struct Rows;

  void set(Kind kind, std::size_t width, StoredType type);
  void set_plain(char letter);
  void set_temporal(std::string_view format);
  void set_decimal(std::string_view format, const ReadOptions& options);

  void read_integers(const Rows& rows, Column& out) const;
  void check_and_scale(Column& out, Faults& faults) const;
  void read_floats(const Rows& rows, Column& out) const;
  void read_decimals(const Rows& rows, Column& out, Faults& faults) const;
  void read_texts(const Rows& rows, Column& out, Faults& faults) const;
  Column look_up(const Column& codes, const ArrowArray& dictionary, Faults& faults) const;
  void refuse(std::string_view value, Column& out, std::size_t row, Faults& faults) const;

  Field field_;
  std::string format_;
  Kind kind_ = Kind::Unknown;
  std::size_t width_ = 0;       // of a value's bytes, or an offset's
  Type own_type_ = Type::Null;  // which for a dictionary is that of the codes
  std::int64_t multiplier_ = 1;
  std::int64_t divisor_ = 1;
  int scale_ = 0;
  bool must_be_exact_ = false;
  std::string zone_;
  std::shared_ptr<const ColumnReader> codes_of_;  // the values, if these are a dictionary's codes
};

}  // namespace quern::detail::arrow
