#pragma once

#include <map>

#include "formats/records/item_fields.h"
#include "formats/records/item_program.h"

namespace quern::detail {

/// The values of a format file's items in one block of lines. Each is computed when it is first
/// needed, for all rows.
class ItemValues {
 public:
  struct Values {
    ColumnPtr column;
    /// By row, the first of the item's own and of those that it needs.
    std::map<std::uint32_t, Fault> faults = {};
  };

  ItemValues(const ItemProgram& program, const RecordBytes& bytes);

  const ItemFields& fields() const { return fields_; }

  /// Computes the items that depend on the rows before. It comes before any other call.
  void carry(Carried& carried);

  const Values& result(std::size_t item);

  /// True in each row, with a fault in those that fail an assertion.
  const Values& assertions();

  /// By item, how many values --relaxed has made null.
  const std::map<std::size_t, std::size_t>& replaced() const { return replaced_; }

 private:
  std::string_view text_of(std::size_t item, std::size_t row) const;
  Values& as_read(std::size_t item);
  std::vector<ColumnPtr> operands_of(std::size_t item, Values& out);
  Column convert(std::size_t item, const ColumnPtr& read, std::span<const ColumnPtr> operands,
                 Faults& faults);
  Column convert_in_turn(std::size_t item, const std::vector<ColumnPtr>& operands, Faults& faults);
  std::optional<Column> count_up(std::size_t item, ColumnPtr& state);
  void check(std::size_t item, Values& out);

  const ItemProgram& program_;
  RecordBytes in_;
  ItemFields fields_;
  Carried* carried_ = nullptr;
  std::vector<Values> read_;
  std::vector<Values> results_;
  Values assertions_;
  std::map<std::size_t, std::size_t> replaced_;
};

}  // namespace quern::detail
