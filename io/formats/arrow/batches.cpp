#include "formats/arrow/batches.h"

#include <fmt/format.h>

#include <cstring>

#include "columns/digest.h"
#include "columns/offsets.h"
#include "common/column_names.h"
#include "common/typed_values.h"

namespace quern::detail::arrow {
namespace {

std::string formats_in(const ArrowSchema& schema) {
  return schema.format + (schema.dictionary != nullptr ? formats_in(*schema.dictionary) : "");
}

std::uint64_t checksum_of(const Column& values, std::uint64_t first_row, std::size_t column) {
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::array<std::uint64_t, 3> parts = {
        first_row + row, 2 * column + (values.is_null(row) ? 1 : 0),
        values.type() == Type::Text ? digest_of_bytes(values.text(row)).low
                                    : Storage::words(values)[row]};
    sum += digest_of_bytes({reinterpret_cast<const char*>(parts.data()), sizeof parts}).low;
  }
  return sum;
}

}  // namespace

void Stream::check(int status) {
  if (status != 0) {
    const char* const message = stream_->get_last_error(&*stream_);
    throw Error("the Arrow stream has failed: " +
                printable(message != nullptr ? message : std::strerror(status)));
  }
}

Owned<ArrowSchema> Stream::schema() {
  Owned<ArrowSchema> schema;
  check(stream_->get_schema(&*stream_, &*schema));
  return schema;
}

RecordBatch Stream::next() {
  while (true) {
    Owned<ArrowArray> batch;
    check(stream_->get_next(&*stream_, &*batch));
    if (!batch) {
      return nullptr;
    }
    if (batch->null_count > 0) {
      throw Error("the Arrow data is one column of structs, of which some are null",
                  "make a table of their fields");
    }
    if (batch->length != 0) {
      return std::make_shared<const Owned<ArrowArray>>(std::move(batch));
    }
  }
}

class ArrowLayout::Rows final : public LazyRows {
 public:
  Rows(const ArrowLayout& layout, const ArrowArray& batch, std::uint64_t rows_before, Split rows)
      : layout_(layout), batch_(batch), rows_before_(rows_before), rows_(rows) {}

  std::size_t size() const override { return rows_.end - rows_.begin; }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    const std::vector<ColumnReader>& readers = layout_.readers_;
    if (column >= readers.size()) {
      const std::size_t instants = layout_.instants_[column - readers.size()];
      return share(zone_offsets(readers[instants].zone(), *convert(instants, rows, faults)));
    }
    Column values =
        readers[column].read(*batch_.children[column],
                             batch_.offset + static_cast<std::int64_t>(rows_.begin), rows, faults);
    for (Fault& fault : faults) {
      fault.cause.insert(0, fmt::format("row {} of the Arrow data: ",
                                        rows_before_ + rows_.begin + rows[fault.row] + 1));
    }
    return share(std::move(values));
  }

 private:
  const ArrowLayout& layout_;
  const ArrowArray& batch_;
  std::uint64_t rows_before_;
  Split rows_;
};

ArrowLayout::ArrowLayout(const ArrowSchema& schema, const ReadOptions& options) {
  if (std::string_view(schema.format) != "+s" || schema.n_children == 0) {
    throw Error(schema.n_children == 0 && schema.format[0] == '+'
                    ? "the Arrow data has no columns"
                    : "the Arrow data is one column, and no table");
  }
  const std::span children(schema.children, static_cast<std::size_t>(schema.n_children));
  std::vector<std::string> names;
  for (const ArrowSchema* child : children) {
    const bool has_name = child->name != nullptr && child->name[0] != '\0';
    names.push_back(has_name ? child->name : fmt::format("col{}", names.size()));
    signature_ += names.back() + '\0' + formats_in(*child) + '\0';
  }
  for (const std::string& name : distinct_names(std::move(names))) {
    schema_.push_back(readers_.emplace_back(*children[readers_.size()], name, options).field());
  }
  for (std::size_t column = 0; column < readers_.size(); ++column) {
    if (schema_[column].type == Type::Instant) {
      instants_.push_back(column);
      schema_.push_back(offsets_field(schema_[column].name));
    }
  }
}

std::uint64_t ArrowLayout::bytes(const ArrowArray& batch) const {
  std::uint64_t sum = 1024;  // for what holds it
  for (std::size_t column = 0; column < readers_.size(); ++column) {
    sum += readers_[column].bytes(*batch.children[column]);
  }
  return sum;
}

void ArrowLayout::emit(const ArrowArray& batch, std::uint64_t rows_before, Split rows,
                       LazyScan& scan) const {
  constexpr std::uint64_t most = 32 * batch_rows;
  for (std::uint64_t begin = rows.begin; begin < rows.end && scan.wanted_rows() != 0;
       begin += most) {
    scan.emit_unplaced(Rows(*this, batch, rows_before, {begin, std::min(begin + most, rows.end)}));
  }
}

std::uint64_t ArrowLayout::checksum(const ArrowArray& batch, std::uint64_t rows_before) const {
  const auto length = static_cast<std::uint64_t>(batch.length);
  std::uint64_t sum = 0;
  for (std::uint64_t begin = 0; begin < length; begin += batch_rows) {
    const Rows rows(*this, batch, rows_before, {begin, std::min(begin + batch_rows, length)});
    const RowList all = all_rows(rows.size());
    for (std::size_t column = 0; column < readers_.size(); ++column) {
      if (Faults ignored; readers_[column].is_readable()) {
        sum += checksum_of(*rows.convert(column, all, ignored), rows_before + begin, column);
      }
    }
  }
  return sum;
}

}  // namespace quern::detail::arrow
