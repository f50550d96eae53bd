#include "quern/batch.h"

#include <fmt/format.h>

#include "quern/error.h"

namespace quern {

const Column& Batch::operator[](std::size_t index) const {
  if (index >= columns_.size() || !columns_[index]) {
    throw Error(fmt::format("the batch has no column at index {}", index));
  }
  return *columns_[index];
}

const Column& Batch::operator[](std::string_view name) const {
  return (*this)[field_index(schema(), name)];
}

const Schema& Batch::schema() const {
  static const Schema none;
  return schema_ ? *schema_ : none;
}

std::size_t Batch::bytes() const {
  std::size_t total = 0;
  for (const ColumnPtr& column : columns_) {
    total += column ? column->bytes() : 0;
  }
  return total;
}

}  // namespace quern
