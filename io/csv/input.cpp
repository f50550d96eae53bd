#include "csv/input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/storage.h"
#include "csv/dialects.h"
#include "csv/file_rows.h"
#include "csv/headers.h"
#include "csv/sample.h"
#include "kernels/parse_value.h"
#include "quern/error.h"
#include "records/bloomberg.h"
#include "runtime/engine.h"

namespace quern::detail {

namespace {

// What was guessed about a column, if a person might have guessed otherwise.
std::string note_on(const ColumnFormat& column) {
  const Spelling& spelling = column.spelling;
  if (spelling.likelihood != Likelihood::Low) {
    return fmt::format("{} is text because of {}", in_quotes(column.name),
                       in_quotes(column.odd_value));
  }
  if (spelling.type == Type::Float64 &&
      std::ranges::count(spelling.marks, DecimalMark::Comma) != 0) {
    return "decimal commas";
  }
  if (spelling.order == DateOrder::DayFirst || spelling.order == DateOrder::MonthFirst) {
    return spelling.order == DateOrder::DayFirst ? "day first" : "month first";
  }
  return spelling.digits == Digits::Epoch ? in_quotes(column.name) + " is an epoch" : "";
}

}  // namespace

// Rank 0 samples the input, and the other ranks take its word.
CsvInput::CsvInput(Engine& engine, std::vector<InputFile> files, const ReadOptions& options,
                   std::istream* stream)
    : LenientInput(engine, options, files), files_(std::move(files), options, stream) {
  Cluster& cluster = engine.cluster();
  const Headers headers = read_headers(files_, cluster, engine.team());
  description_ = headers.description;
  columns_ =
      declare_columns(is_reply(options) ? reply_columns(headers.names) : headers.names, options);
  for (ColumnFormat& column : columns_) {
    if (is_reply(options) && (column.source == "security" || column.source.starts_with("ID_"))) {
      column.declared = column.declared.value_or(Type::Text);
    }
  }
  Bytes bytes;
  if (cluster.rank() == 0) {
    infer_spellings(files_, columns_);
    put(bytes, files_.can_be_reread());
    for (const ColumnFormat& column : columns_) {
      put(bytes, column.spelling);
      put_text(bytes, column.odd_value);
    }
  }
  bytes = cluster.broadcast(std::move(bytes));
  WireReader in(bytes);
  can_start_over_ = in.get<bool>();
  for (ColumnFormat& column : columns_) {
    column.spelling = in.get<Spelling>();
    column.odd_value = in.get_text();
    if (column.type() == Type::Null && !can_start_over_ &&
        column.meaning == ColumnFormat::Meaning::Any) {
      column.spelling.type = Type::Text;  // which holds whatever is still to come
    }
  }
}

std::string CsvInput::describe() const {
  constexpr std::size_t most_notes = 4;
  std::vector<std::string> notes = {description_};
  for (const ColumnFormat& column : columns_) {
    if (const std::string note = note_on(column);
        !note.empty() && notes.size() <= most_notes && std::ranges::count(notes, note) == 0) {
      notes.push_back(note);
    }
  }
  return fmt::to_string(fmt::join(notes, ", "));
}

Schema CsvInput::schema() const { return schema_of(columns_); }

bool CsvInput::reads(const std::string& path) const {
  return is_among(path, files_.files()) || sets_aside_in(path);
}

Type CsvInput::narrower_type(std::size_t column, Type wanted) const {
  const Type likely = column < columns_.size() ? columns_[column].spelling.likely_type : Type::Null;
  return widest(likely, wanted) != Type::Text || (has_day(likely) && has_day(wanted)) ? likely
                                                                                      : Type::Null;
}

void CsvInput::retype(const Retyping& retyping) {
  Spelling& spelling = columns_[retyping.column].spelling;
  spelling.type = retyping.type;
  spelling.likely_type = Type::Null;
  spelling.likelihood = Likelihood::Low;
}

}  // namespace quern::detail
