#include "quern/builder.h"

#include <fmt/format.h>

#include "columns/building.h"
#include "columns/rows.h"
#include "columns/storage.h"
#include "quern/error.h"

namespace quern {

Value::Value(const Column& column, std::size_t row)
    : type_(column.is_null(row) ? Type::Null : column.type()) {
  if (type_ == Type::Text) {
    text_ = column.text(row);
  } else if (type_ == Type::Float64) {
    float_ = column.floats()[row];
  } else if (type_ != Type::Null) {
    int_ = column.ints()[row];
  }
}

void Value::throw_overflow() {
  throw Error("integer overflow: an unsigned value does not fit int64");
}

BatchBuilder::BatchBuilder(const Schema& schema, std::function<void(const Batch&)> on_full)
    : schema_(schema), on_full_(std::move(on_full)) {
  for (const Field& field : schema_) {
    columns_.emplace_back(field.type);
  }
}

void BatchBuilder::check_width(std::size_t columns) const {
  if (columns != schema_.size()) {
    throw Error(fmt::format("a row of {} values was added to an output of {} columns", columns,
                            schema_.size()),
                "the columns are " + list_fields(schema_));
  }
}

void BatchBuilder::append(std::size_t column, const Value& value) {
  Column& out = columns_[column];
  const bool is_plain_number =
      value.type_ == Type::Int64 && out.type() != Type::Text && out.type() != Type::Null;
  if (value.type_ == Type::Null) {
    out.append_null();
  } else if (value.type_ != out.type() && !is_plain_number) {
    throw Error(fmt::format("a value of {} was added to {}, which is of {}", type_name(value.type_),
                            in_quotes(schema_[column].name), type_name(out.type())));
  } else if (out.type() == Type::Text) {
    out.append_text(value.text_);
  } else if (out.type() == Type::Float64) {
    out.append_float(is_plain_number ? static_cast<double>(value.int_) : value.float_);
  } else {
    out.append_int(value.int_);
  }
}

void BatchBuilder::add(std::initializer_list<Value> row) {
  check_width(row.size());
  for (std::size_t column = 0; const Value& value : row) {
    append(column++, value);
  }
  end_rows(1);
}

void BatchBuilder::add_row(const Batch& batch, std::size_t row) {
  check_width(batch.columns().size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    append(column, {batch[column], row});
  }
  end_rows(1);
}

void BatchBuilder::add_rows(const Batch& batch) {
  check_width(batch.columns().size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const Column& values = batch[column];
    if (values.size() != batch.rows()) {
      throw Error(fmt::format("a batch of {} rows has {} values of {}", batch.rows(), values.size(),
                              in_quotes(schema_[column].name)));
    }
    if (values.type() == columns_[column].type()) {
      columns_[column].append(values, 0, batch.rows());
    } else {
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        append(column, {values, row});
      }
    }
  }
  end_rows(batch.rows());
}

void BatchBuilder::count(std::string_view counter, std::int64_t amount) {
  auto known = counters_.find(counter);
  known = known != counters_.end() ? known : counters_.emplace(counter, 0).first;
  detail::add_to_counter(known->second, amount, counter);
}

void detail::add_to_counter(std::int64_t& total, std::int64_t amount, std::string_view name) {
  if (__builtin_add_overflow(total, amount, &total)) {
    throw Error("integer overflow in the counter " + in_quotes(name));
  }
}

void BatchBuilder::end_rows(std::size_t rows) {
  rows_ += rows;
  if (rows_ >= detail::batch_rows) {
    flush();
  }
}

void BatchBuilder::flush() {
  if (rows_ == 0) {
    return;
  }
  Batch batch(std::exchange(rows_, 0));
  for (Column& column : columns_) {
    batch.add(std::exchange(column, Column(column.type())));
  }
  on_full_(detail::admit(batch, schema_, "a map or reduce function"));
}

}  // namespace quern
