#include "formats/parquet/read/footer.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/long_text.h"
#include "columns/order.h"
#include "columns/storage.h"
#include "columns/utf8.h"
#include "common/foreign.h"
#include "files/decode.h"
#include "formats/parquet/read/values.h"

namespace quern::detail::parquet {
namespace {

std::unique_ptr<const Text> bytes_of(const InputFile& file, std::uint64_t most_bytes) {
  if (!file.is_regular) {
    throw Error("Parquet is read from its end, so it cannot come through a pipe",
                "save it to a file first");
  }
  // A name such as a.parquet.gz may only say which codec its pages have.
  if (file.is_seekable() &&
      (!is_compressed(file.path) || FileText(file, file.size).substr(0, 4) == magic)) {
    return std::make_unique<FileText>(file, file.size);
  }
  Buffer bytes = read_all(*decode(open_stream(file), file.path, "UTF-8"), most_bytes);
  if (bytes.size() > most_bytes) {
    throw Error(
        "Parquet that is compressed as a whole or in an archive is read in memory, and this is too "
        "large",
        "unpack it first, or raise " + setting("memory"));
  }
  return std::make_unique<MemoryText>(std::move(bytes));
}

[[noreturn]] void refuse_encrypted() {
  throw Error("the Parquet file is encrypted", "write it again without encryption");
}

void read_metadata(const std::string& path, OpenFile& file) {
  const Text& bytes = *file.bytes;
  const std::string start = bytes.substr(0, 512);
  const std::string end = bytes.substr(bytes.size() - std::min<std::uint64_t>(bytes.size(), 8), 8);
  if (end.ends_with("PARE")) {
    refuse_encrypted();
  }
  if (!start.starts_with(magic)) {
    const std::optional<Fault> foreign = foreign_input(path, start);
    throw foreign
        ? Error(foreign->cause, foreign->hint)
        : Error(start.empty()
                    ? "the file is empty, and so is not Parquet"
                    : "the file is not Parquet: it begins with " + in_quotes(start.substr(0, 20)),
                start.empty() ? "" : "if it is text, add " + setting("input_format", "csv"));
  }
  if (bytes.size() < 12 || !end.ends_with(magic)) {
    throw Error("the Parquet file is cut off, or still being written: it has no footer");
  }
  const std::uint64_t size = bits_at<std::uint32_t>(end.data());
  file.pages_end = bytes.size() - 8 - size;
  if (size > bytes.size() - 12 ||
      from_thrift(bytes.substr(file.pages_end, size), file.metadata) == 0) {
    throw damaged("its footer cannot be read");
  }
}

// Returns the count of leaves.
std::size_t find_columns(OpenFile& file) {
  const std::vector<SchemaElement>& schema = file.metadata.schema;
  const std::map<std::string, ColumnNote> notes = notes_of(file.metadata);
  std::size_t leaves = 0;
  std::int64_t inner = 0;  // elements that are still to come of a nested column
  for (std::size_t i = 1; i < schema.size(); ++i) {
    const SchemaElement& element = schema[i];
    const std::int32_t children = std::max(element.children.value_or(0), 0);
    if (inner == 0) {
      const bool is_nested =
          children != 0 || !element.type || element.repetition == Repetition::Repeated;
      const auto note = notes.find(element.name);
      if (!is_utf8(element.name)) {
        throw damaged("the name " + in_quotes(element.name) + " is not UTF-8");
      }
      file.columns.push_back({is_nested ? ValueType{element.name} : value_type_of(element),
                              is_nested, leaves,
                              note != notes.end() ? note->second : ColumnNote()});
    }
    inner += children - (inner != 0 ? 1 : 0);
    leaves += children == 0 && element.type ? 1U : 0U;
  }
  if (schema.empty() || inner != 0 ||
      std::cmp_not_equal(schema[0].children.value_or(0), file.columns.size())) {
    throw damaged("its schema is no tree");
  }
  return leaves;
}

void check_groups(const OpenFile& file, std::size_t leaves) {
  constexpr std::int64_t most_rows = std::int64_t{1} << 44;
  std::int64_t rows = 0;
  for (const RowGroup& group : file.metadata.groups) {
    if (group.columns.size() != leaves || group.rows < 0 || group.rows > most_rows - rows) {
      throw damaged("a row group does not fit the schema");
    }
    rows += group.rows;
    for (const FileColumn& column : file.columns) {
      const ColumnChunk* chunk = column.is_nested ? nullptr : &group.columns[column.leaf];
      if (chunk != nullptr && chunk->encryption) {
        refuse_encrypted();
      }
      if (chunk != nullptr && !chunk->other_file.value_or("").empty()) {
        throw Error("this Parquet file only describes others", "name those, or their folder");
      }
      if (chunk != nullptr &&
          (chunk->metadata.values != group.rows || chunk->metadata.type != column.type.physical)) {
        throw damaged("the column " + in_quotes(column.type.name) + " does not fit its row group");
      }
    }
  }
  if (rows != file.metadata.rows) {
    throw damaged(fmt::format("it says that it has {} rows, but its row groups have {}",
                              file.metadata.rows, rows));
  }
}

// A null pointer if it is no value, as a text that was cut short may not be.
ColumnPtr bound_from(const std::optional<std::string>& stored, const ValueType& type) {
  std::string bytes = stored.value_or("");
  if (type.physical == Physical::Boolean && bytes.size() == 1) {
    bytes.resize(type.width);
  }
  if (!stored || (type.width != 0 && bytes.size() != type.width)) {
    return nullptr;
  }
  Faults faults;
  const Column value = to_column(type, {1, bytes.data(), bytes.size()}, faults);
  return value.is_null(0) ? nullptr : share(value);
}

}  // namespace

OpenFile open_file(const InputFile& file, std::uint64_t most_bytes) {
  OpenFile opened;
  try {
    opened.bytes = bytes_of(file, most_bytes);
    read_metadata(file.path, opened);
    check_groups(opened, find_columns(opened));
  } catch (const Error& error) {
    expect_as_listed(file);  // A change explains any failure.
    throw error.at(printable(file.path));
  }
  return opened;
}

std::pair<ColumnPtr, ColumnPtr> bounds_of(const OpenFile& file, std::size_t group,
                                          const FileColumn& column) {
  using Kind = ValueType::Kind;
  const ValueType& type = column.type;
  const Type wanted = type.conversion ? type.conversion->type : type.type.type;
  const ColumnMetadata& chunk = file.metadata.groups[group].columns[column.leaf].metadata;
  const bool keeps_order =
      type.kind != Kind::Int96 && type.kind != Kind::Interval &&
      (wanted == Type::Text) == (type.kind == Kind::Text || type.kind == Kind::Uuid);
  if (!chunk.statistics || !keeps_order) {
    return {};
  }
  const Statistics& known = *chunk.statistics;
  const auto& orders = file.metadata.orders;
  const bool is_by_type = orders && column.leaf < orders->size() && (*orders)[column.leaf].by_type;
  const bool is_signed = type.physical < Physical::Bytes && !type.is_unsigned;
  if (known.nulls == chunk.values && !known.min && !known.old_min) {
    return {share(null_column(wanted, 1)), share(null_column(wanted, 1))};
  }
  const bool takes_new = known.min && (is_by_type || (is_signed && !orders));
  const ColumnPtr least = bound_from(takes_new ? known.min : known.old_min, type);
  const ColumnPtr greatest = bound_from(takes_new ? known.max : known.old_max, type);
  if ((!takes_new && !is_signed) || !least || !greatest ||
      compare_values(*least, 0, *greatest, 0) > 0) {
    return {};
  }
  return {least, greatest};
}

}  // namespace quern::detail::parquet
