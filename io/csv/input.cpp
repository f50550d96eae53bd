#include "csv/input.h"

#include "csv/file_rows.h"
#include "csv/headers.h"
#include "csv/sample.h"
#include "kernels/parse_value.h"
#include "runtime/engine.h"

namespace quern::detail {

// Rank 0 samples the input, and the other ranks take its word.
CsvInput::CsvInput(Engine& engine, std::vector<InputFile> files, const ReadOptions& options,
                   std::istream* stream)
    : files_(std::move(files), options, stream) {
  Cluster& cluster = engine.cluster();
  if (!options.rejects.empty()) {
    rejects_.emplace(engine, options, files_.files());
  }
  const Headers headers = read_headers(files_, cluster, engine.team());
  description_ = headers.description;
  Bytes bytes;
  if (cluster.rank() == 0) {
    for (const ColumnFormat& column : infer_formats(files_, headers.names)) {
      column.save(bytes);
    }
    put(bytes, files_.can_be_reread());
  }
  bytes = cluster.broadcast(std::move(bytes));
  WireReader in(bytes);
  while (columns_.size() < headers.names.size()) {
    columns_.push_back(ColumnFormat::load(in));
  }
  can_start_over_ = in.get<bool>();
  for (ColumnFormat& column : columns_) {
    // Text holds whatever is still to come.
    column.type = column.type == Type::Null && !can_start_over_ ? Type::Text : column.type;
  }
}

Schema CsvInput::schema() const { return schema_of(columns_); }

bool CsvInput::reads(const std::string& path) const {
  return is_among(path, files_.files()) || (rejects_ && rejects_->is_at(path));
}

Type CsvInput::narrower_type(std::size_t column, Type wanted) const {
  const ColumnFormat& format = columns_.at(column);
  const bool fits = format.type == Type::Text && widest(format.likely_type, wanted) != Type::Text;
  return fits && !format.is_declared ? format.likely_type : Type::Null;
}

void CsvInput::retype(const Retyping& retyping) {
  ColumnFormat& format = columns_[retyping.column];
  format.type = retyping.type;
  format.likely_type = Type::Null;
}

}  // namespace quern::detail
