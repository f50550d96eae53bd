#include "python/bindings/values.h"

#include <algorithm>
#include <cmath>

#include "quern/error.h"

namespace quern::python {
namespace {

namespace py = pybind11;

std::pair<py::bytearray, char*> new_bytes(std::size_t size) {
  py::bytearray bytes(static_cast<const char*>(nullptr), size);
  return {bytes, PyByteArray_AsString(bytes.ptr())};
}

// Texts tend to repeat, and then share one object.
py::list texts_of(std::span<const Batch> batches, std::size_t index, std::size_t rows) {
  std::vector<std::pair<std::string_view, py::object>> recent(std::min<std::size_t>(rows, 1 << 14));
  py::list texts(rows);
  py::ssize_t next = 0;
  for (const Batch& batch : batches) {
    const Column& column = batch[index];
    for (std::size_t row = 0; row < column.size(); ++row) {
      const std::string_view text = column.text(row);
      auto& [known, object] = recent[std::hash<std::string_view>()(text) % recent.size()];
      if (!object || known != text) {
        object = py::str(text.data(), text.size());
        known = text;
      }
      PyList_SET_ITEM(texts.ptr(), next++,
                      (column.is_null(row) ? py::handle(Py_None) : object).inc_ref().ptr());
    }
  }
  return texts;
}

py::bytearray numbers_of(std::span<const Batch> batches, std::size_t index, std::size_t rows) {
  auto [bytes, out] = new_bytes(8 * rows);
  for (const Batch& batch : batches) {
    const Column& column = batch[index];
    const auto values = column.type() == Type::Float64 ? std::as_bytes(column.floats())
                                                       : std::as_bytes(column.ints());
    out = std::copy_n(reinterpret_cast<const char*>(values.data()), values.size(), out);
  }
  return bytes;
}

py::object nulls_of(std::span<const Batch> batches, std::size_t index, std::size_t rows) {
  if (std::ranges::none_of(batches,
                           [=](const Batch& each) { return each[index].may_have_nulls(); })) {
    return py::none();
  }
  auto [bytes, out] = new_bytes(rows);
  for (const Batch& batch : batches) {
    const Column& column = batch[index];
    for (std::size_t row = 0; row < column.size(); ++row) {
      *out++ = column.is_null(row) ? 1 : 0;
    }
  }
  return bytes;
}

Column text_column(const Field& field, const py::list& texts) {
  Column column(Type::Text);
  for (const py::handle text : texts) {
    if (py::isinstance<py::str>(text)) {
      py::ssize_t size = 0;
      const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
      column.append_text({bytes != nullptr ? bytes : throw py::error_already_set(),
                          static_cast<std::size_t>(size)});
    } else if (text.is_none() ||
               (py::isinstance<py::float_>(text) && std::isnan(text.cast<double>()))) {
      column.append_null();
    } else {
      throw Error("the function gave " + in_quotes(py::repr(text).cast<std::string>()) + " for " +
                  in_quotes(field.name) + ", which is of text");
    }
  }
  return column;
}

Column number_column(Type type, const py::buffer& values) {
  const py::buffer_info buffer = values.request();
  Column column(type, static_cast<std::size_t>(buffer.size * buffer.itemsize) / 8);
  const auto out = type == Type::Float64 ? std::as_writable_bytes(column.floats())
                                         : std::as_writable_bytes(column.ints());
  std::copy_n(static_cast<const std::byte*>(buffer.ptr), out.size(), out.data());
  return column;
}

}  // namespace

NamedTypes named_types(const Schema& schema) {
  NamedTypes columns;
  for (const Field& field : schema) {
    columns.emplace_back(field.name, type_name(StoredType(field.type, field.bits)));
  }
  return columns;
}

Schema schema_named(const NamedTypes& columns) {
  Schema schema;
  for (const auto& [name, type] : columns) {
    const std::optional<StoredType> known = stored_type_named(type);
    if (!known) {
      throw Error::usage("there is no type " + in_quotes(type),
                         "the types are " + std::string(stored_type_names));
    }
    schema.push_back({name, known->type, false, known->bits});
  }
  return schema;
}

py::list to_python(const Schema& schema, std::span<const Batch> batches) {
  std::size_t rows = 0;
  for (const Batch& batch : batches) {
    rows += batch.rows();
  }
  py::list columns;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Field& field = schema[i];
    const bool is_text = field.type == Type::Text;
    columns.append(py::make_tuple(
        field.name, type_name(field.type),
        is_text ? py::object(texts_of(batches, i, rows)) : numbers_of(batches, i, rows),
        is_text ? py::none() : nulls_of(batches, i, rows)));
  }
  return columns;
}

Batch from_python(const Schema& schema, const py::list& columns) {
  std::vector<ColumnPtr> all;
  for (const Field& field : schema) {
    const auto [values, nulls] = columns[all.size()].cast<std::pair<py::object, py::object>>();
    Column column =
        field.type == Type::Text ? text_column(field, values) : number_column(field.type, values);
    if (!nulls.is_none()) {
      const py::buffer_info flags = py::buffer(nulls).request();
      for (std::size_t row = 0; row < std::min(column.size(), static_cast<std::size_t>(flags.size));
           ++row) {
        if (static_cast<const char*>(flags.ptr)[row] != 0) {
          column.set_null(row);
        }
      }
    }
    all.push_back(share(std::move(column)));
  }
  const std::size_t rows = all.at(0)->size();
  return Batch(rows, std::move(all));
}

}  // namespace quern::python
