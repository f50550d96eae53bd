// Numbers and times of 64 bits go out as they lie in their columns, which the arrays keep alive.

#include <algorithm>
#include <cerrno>
#include <deque>

#include "columns/storage.h"
#include "formats/arrow/owned.h"
#include "quern/arrow.h"

namespace quern {
namespace detail::arrow {
namespace {

/// What one of the interface's structs points to. Its taker may move a child out, and keep it.
template <class Struct>
struct Holder {
  static Holder& start(Struct& out) {
    out = {};
    out.release = [](Struct* own) {
      delete static_cast<Holder*>(own->private_data);
      own->release = nullptr;
    };
    out.private_data = new Holder;
    return *static_cast<Holder*>(out.private_data);
  }

  Struct& add_child(Struct& parent) {
    pointers.push_back(&*children.emplace_back());
    parent.children = pointers.data();
    parent.n_children = std::ssize(pointers);
    return *pointers.back();
  }

  std::deque<Owned<Struct>> children;
  std::vector<Struct*> pointers;
  std::string name;
  ColumnPtr column;
  std::array<Buffer, 3> bytes;
  std::array<const void*, 3> buffers{};
};

const char* format_of(const Field& field) {
  switch (field.type) {
    case Type::Null: return "n";
    case Type::Bool: return "b";
    case Type::Int64:
      return field.bits == 8 ? "c" : field.bits == 16 ? "s" : field.bits == 32 ? "i" : "l";
    case Type::Float64: return field.bits == 32 ? "f" : "g";
    case Type::Text: return "U";
    case Type::Date: return "tdD";
    case Type::Time: return "ttn";
    case Type::Timestamp: return "tsn:";
    case Type::Instant: break;
  }
  return "tsn:UTC";
}

void export_schema(const Schema& schema, ArrowSchema& out) {
  auto& table = Holder<ArrowSchema>::start(out);
  out.format = "+s";
  out.name = "";
  for (const Field& field : schema) {
    ArrowSchema& child = table.add_child(out);
    std::string& name = Holder<ArrowSchema>::start(child).name;
    name = field.name;
    child.name = name.c_str();
    child.format = format_of(field);
    child.flags = ARROW_FLAG_NULLABLE;
  }
}

template <class IsSet>
const void* pack_bits(std::size_t rows, Buffer& out, IsSet is_set) {
  out.append_zeros((rows + 63) / 64 * 8);
  for (std::size_t row = 0; row < rows; ++row) {
    out.as<std::uint64_t>()[row / 64] |= std::uint64_t{is_set(row)} << row % 64;
  }
  return out.data();
}

template <class Narrow, class Wide>
const void* narrowed(std::span<const Wide> values, Buffer& out) {
  out.resize(values.size() * sizeof(Narrow));
  std::ranges::transform(values, out.as<Narrow>(),
                         [](Wide value) { return static_cast<Narrow>(value); });
  return out.data();
}

void export_texts(const Column& column, Holder<ArrowArray>& own) {
  const std::span cells(Storage::cells(column), column.size());
  own.bytes[1].resize((cells.size() + 1) * sizeof(std::uint64_t));
  auto* const offsets = own.bytes[1].as<std::uint64_t>();
  offsets[0] = 0;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    offsets[row + 1] = offsets[row] + cells[row].size;
  }
  own.bytes[2].resize(offsets[cells.size()] + TextCell::inline_bytes);
  const char* const heap = Storage::heap(column).data();
  for (std::size_t row = 0; row < cells.size(); ++row) {
    char* const to = own.bytes[2].data() + offsets[row];
    cells[row].is_inline() ? std::memcpy(to, cells[row].bytes.data(), TextCell::inline_bytes)
                           : std::memcpy(to, heap + cells[row].offset(), cells[row].size);
  }
  own.buffers[1] = offsets;
  own.buffers[2] = own.bytes[2].data();
}

const void* export_values(const ColumnPtr& shared, char letter, Holder<ArrowArray>& own) {
  const Column& column = *shared;
  Buffer& out = own.bytes[1];
  switch (letter) {
    case 'b':
      return pack_bits(column.size(), out,
                       [values = column.ints()](std::size_t row) { return values[row] != 0; });
    case 'c': return narrowed<std::int8_t>(column.ints(), out);
    case 's': return narrowed<std::int16_t>(column.ints(), out);
    case 'i': return narrowed<std::int32_t>(column.ints(), out);
    case 'f': return narrowed<float>(column.floats(), out);
    default: own.column = shared; return Storage::words(column);
  }
}

void export_column(const ColumnPtr& shared, const Field& field, ArrowArray& out) {
  const Column& column = *shared;
  auto& own = Holder<ArrowArray>::start(out);
  out.length = static_cast<std::int64_t>(column.size());
  out.buffers = own.buffers.data();
  if (field.type == Type::Null) {
    out.null_count = out.length;
    return;
  }
  if (column.may_have_nulls()) {
    const std::uint8_t* const nulls = Storage::nulls(column);
    out.null_count = out.length - std::count(nulls, nulls + column.size(), 0);
    own.buffers[0] = pack_bits(column.size(), own.bytes[0],
                               [nulls](std::size_t row) { return nulls[row] == 0; });
  }
  out.n_buffers = field.type == Type::Text ? 3 : 2;
  if (field.type == Type::Text) {
    export_texts(column, own);
  } else {
    own.buffers[1] = export_values(shared, field.type == Type::Date ? 'i' : *format_of(field), own);
  }
}

void export_batch(const Batch& batch, const Schema& schema, ArrowArray& out) {
  auto& table = Holder<ArrowArray>::start(out);
  out.length = static_cast<std::int64_t>(batch.rows());
  out.n_buffers = 1;
  out.buffers = table.buffers.data();
  for (std::size_t column = 0; column < schema.size(); ++column) {
    export_column(batch.columns()[column], schema[column], table.add_child(out));
  }
}

struct Exported {
  static Exported& of(ArrowArrayStream* stream) {
    return *static_cast<Exported*>(stream->private_data);
  }

  // Has `fill` make a struct, which `out` gets only if it is whole.
  template <class Struct, class Fill>
  int give(Struct* out, Fill fill) noexcept {
    try {
      Owned<Struct> made;
      fill(*made);
      *out = std::exchange(*made, {});
      return 0;
    } catch (const std::exception& error) {
      last_error = "quern: " + spelled(marked_message(error), speller);
      return EIO;
    }
  }

  std::unique_ptr<BatchStream> rows;
  Schema schema;
  Speller speller;
  std::string last_error = {};
};

}  // namespace
}  // namespace detail::arrow

void to_arrow(std::unique_ptr<BatchStream> rows, ArrowArrayStream& out, Speller speller) {
  using detail::arrow::Exported;
  Schema columns = rows->schema();
  out.private_data = new Exported{std::move(rows), std::move(columns), std::move(speller)};
  out.get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) {
    Exported& own = Exported::of(stream);
    return own.give(schema,
                    [&](ArrowSchema& made) { detail::arrow::export_schema(own.schema, made); });
  };
  out.get_next = [](ArrowArrayStream* stream, ArrowArray* array) {
    Exported& own = Exported::of(stream);
    return own.give(array, [&](ArrowArray& made) {
      if (const std::optional<Batch> batch = own.rows->next()) {
        detail::arrow::export_batch(*batch, own.schema, made);
      }
    });
  };
  out.get_last_error = [](ArrowArrayStream* stream) {
    return Exported::of(stream).last_error.c_str();
  };
  out.release = [](ArrowArrayStream* stream) {
    delete &Exported::of(stream);
    stream->release = nullptr;
  };
}

}  // namespace quern
