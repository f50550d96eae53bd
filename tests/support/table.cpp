#include "support/table.h"

#include <algorithm>

#include "columns/rows.h"

namespace quern::test {
namespace {

template <class Values, class Append>
Column make_column(Type type, const Values& values, Append append) {
  Column column(type);
  for (const auto& value : values) {
    if (value) {
      (column.*append)(*value);
    } else {
      column.append_null();
    }
  }
  return column;
}

}  // namespace

Column ints(const std::vector<std::optional<std::int64_t>>& values, Type type) {
  return make_column(type, values, &Column::append_int);
}

Column floats(const std::vector<std::optional<double>>& values) {
  return make_column(Type::Float64, values, &Column::append_float);
}

Column texts(const std::vector<std::optional<std::string>>& values) {
  return make_column(Type::Text, values, &Column::append_text);
}

Table::Table(const std::vector<std::pair<std::string, Column>>& columns)
    : batch_(columns.at(0).second.size()) {
  for (const auto& [name, column] : columns) {
    schema_.push_back({name, column.type()});
    batch_.add(column);
  }
}

void Table::read(Split split, Scan& scan) const {
  for (std::uint64_t row = split.begin; row < split.end; row += detail::batch_rows) {
    scan.emit(detail::slice(batch_, row, std::min(detail::batch_rows, split.end - row)));
  }
}

Dataset Table::rows(Context& context) const {
  return quern::read(context, std::make_shared<Table>(*this));
}

}  // namespace quern::test
