#include "formats/parquet/write/file.h"

#include <algorithm>

#include "columns/wire.h"
#include "common/column_names.h"
#include "formats/parquet/write/column.h"
#include "quern/context.h"

namespace quern::detail::parquet {

Schema stored_schema(Schema schema) {
  std::erase_if(schema, [](const Field& field) { return field.hidden; });
  std::vector<std::string> names(schema.size());
  std::ranges::transform(schema, names.begin(), &Field::name);
  names = distinct_names(std::move(names));
  for (std::size_t i = 0; i < names.size(); ++i) {
    schema[i].name = names[i];
  }
  return schema;
}

RowGroup append_group(const Schema& schema, std::span<const Batch> pieces, std::string& out) {
  RowGroup group;
  for (std::size_t column = 0; column < schema.size(); ++column) {
    ColumnMetadata& chunk = group.columns.emplace_back().metadata;
    chunk = append_column(pieces, column, schema[column], out);
    group.plain_bytes += chunk.plain_bytes;
    group.rows = chunk.values;
  }
  return group;
}

std::string footer_of(const Schema& schema, std::vector<RowGroup> groups,
                      std::vector<KeyValue> notes) {
  FileMetadata file;
  file.notes = notes.empty() ? std::nullopt : std::optional(std::move(notes));
  file.version = 2;
  file.writer = "quern version " + std::string(version());
  file.schema.push_back({.name = "schema", .children = schema.size()});
  std::ranges::transform(schema, std::back_inserter(file.schema), element_for);
  file.orders.emplace(schema.size(), ColumnOrder{Empty()});
  for (RowGroup& group : groups) {
    file.rows += group.rows;
    for (std::size_t column = 0; column < schema.size(); ++column) {
      ColumnMetadata& chunk = group.columns[column].metadata;
      chunk.path.value = {schema[column].name};
      chunk.encodings.value = {Encoding::Plain, Encoding::Rle, Encoding::RleDictionary};
      chunk.encodings.value.resize(chunk.dictionary_offset ? 3 : 2);
    }
  }
  file.groups = std::move(groups);
  std::string footer = to_thrift(std::move(file));
  put(footer, static_cast<std::uint32_t>(footer.size()));
  return footer += magic;
}

void move_by(RowGroup& group, std::uint64_t bytes) {
  for (ColumnChunk& column : group.columns) {
    column.metadata.data_offset += static_cast<std::int64_t>(bytes);
    if (column.metadata.dictionary_offset) {
      *column.metadata.dictionary_offset += static_cast<std::int64_t>(bytes);
    }
  }
}

namespace {

class GrowingFile final : public FileEncoder {
 public:
  explicit GrowingFile(const Schema& schema) : given_(schema), named_(stored_schema(schema)) {}

  std::string add(std::span<const Batch> pieces) override {
    offsets_.add(given_, pieces);
    std::string bytes(size_ == 0 ? magic : "");
    while (!pieces.empty()) {
      std::size_t count = 0;
      for (std::size_t rows = 0; count < pieces.size() && rows < group_rows; ++count) {
        rows += pieces[count].rows();
      }
      move_by(groups_.emplace_back(append_group(named_, pieces.first(count), bytes)), size_);
      pieces = pieces.subspan(count);
    }
    size_ += bytes.size();
    return bytes;
  }

  std::string finish() override {
    return footer_of(named_, std::move(groups_), offsets_.notes(named_));
  }

 private:
  Schema given_;
  Schema named_;
  SeenOffsets offsets_;
  std::vector<RowGroup> groups_;
  std::uint64_t size_ = 0;
};

}  // namespace

std::unique_ptr<FileEncoder> start_file(const Schema& schema) {
  return std::make_unique<GrowingFile>(schema);
}

}  // namespace quern::detail::parquet
