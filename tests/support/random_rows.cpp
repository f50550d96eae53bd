#include "support/random_rows.h"

#include <algorithm>
#include <array>

namespace quern::test {
namespace {

// Values vary in `bits` bits. Texts differ late, and may end in zero bytes.
void append_random(Column& column, Random& random, int bits) {
  const std::int64_t number = static_cast<std::int64_t>(random.bits()) >> (64 - bits);
  if (column.type() == Type::Int64) {
    column.append_int(number);
  } else if (column.type() == Type::Float64) {
    column.append_float(static_cast<double>(number) / (random.one_in(2) ? 10 : -10));
  } else if (bits == 9) {
    column.append_text(random.text(random.below(9), "ACQ"));
  } else {
    const std::string start(random.pick(std::array<std::size_t, 4>{0, 7, 11, 22}), 'a');
    column.append_text((bits % 2 == 0 ? start : "") +
                       random.text(random.below(4), std::string_view("a\0\xff", 3)));
  }
}

Value value_at(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return std::monostate();
  }
  switch (column.type()) {
    case Type::Text: return std::string(column.text(row));
    case Type::Float64: return column.floats()[row];
    default: return column.ints()[row];
  }
}

}  // namespace

std::vector<Type> random_types(Random& random) {
  std::vector<Type> types(1 + random.below(4));
  for (Type& type : types) {
    type = random.pick(std::array{Type::Int64, Type::Float64, Type::Text, Type::Text, Type::Null});
  }
  return types;
}

Batch random_batch(Random& random, const std::vector<Type>& types, std::size_t rows) {
  Batch batch(rows);
  for (const Type type : types) {
    const bool has_nulls = random.one_in(2);
    const int bits = random.pick(std::array{1, 2, 9, 40, 64});
    Column column(type);
    while (column.size() < rows) {
      if (type == Type::Null || (has_nulls && random.one_in(5))) {
        column.append_null();
      } else {
        append_random(column, random, bits);
      }
    }
    batch.add(std::move(column));
  }
  return batch;
}

std::vector<Row> rows_of(const Batch& batch) {
  std::vector<Row> rows(batch.rows());
  for (const ColumnPtr& column : batch.columns()) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(value_at(*column, row));
    }
  }
  return rows;
}

detail::RowList by_stable_sort(const std::vector<Row>& rows, const detail::SortKeys& keys) {
  detail::RowList order = detail::all_rows(rows.size());
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t i, std::uint32_t j) {
    for (const detail::SortKey& key : keys) {
      const Value& a = rows[i][key.column];
      const Value& b = rows[j][key.column];
      if (a != b) {
        return key.descending && a.index() == b.index() ? b < a : a < b;
      }
    }
    return false;
  });
  return order;
}

}  // namespace quern::test
