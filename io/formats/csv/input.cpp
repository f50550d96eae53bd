#include "formats/csv/input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/storage.h"
#include "connector/host.h"
#include "formats/csv/file_rows.h"
#include "formats/csv/guess/dialects.h"
#include "formats/csv/guess/headers.h"
#include "formats/csv/guess/sample.h"
#include "formats/csv/stream_text.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

namespace quern::detail {

namespace {

// What was guessed about a column, if a person might have guessed otherwise.
std::string note_on(const ColumnFormat& column) {
  const Spelling& spelling = column.spelling;
  if (spelling.is_meant && column.type() == Type::Text && !column.odd_value.empty()) {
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
  if (spelling.digits == Digits::Serial) {
    return in_quotes(column.name) + " counts a spreadsheet's days";
  }
  return spelling.digits == Digits::Epoch ? in_quotes(column.name) + " is an epoch" : "";
}

// As text that is ordered as `numbers`.
void hold_as_text(Spelling& spelling, Type numbers) {
  spelling.type = Type::Text;
  spelling.likely_type = numbers;
  spelling.is_meant = true;
  spelling.keeps_spelling = true;
}

}  // namespace

CsvInput::CsvInput(Host& host, std::vector<InputFile> files, const ReadOptions& options,
                   std::istream* stream, const std::optional<Envelope>& envelope)
    : LenientInput(host, options, files), files_(std::move(files), options, stream, envelope) {
  const Headers headers = read_headers(files_, host);
  description_ = headers.description;
  columns_ = declare_columns(envelope ? envelope->columns(headers.names) : headers.names, options);
  for (ColumnFormat& column : columns_) {
    if (envelope && envelope->holds_text(column.source)) {
      column.declared = column.declared.value_or(Type::Text);
    }
  }
  share_spellings([this] { return infer_spellings(files_, columns_); });
  if (std::ranges::any_of(columns_,
                          [](const auto& column) { return column.spelling.is_tentative; })) {
    sample_all_over();
  }
}

void CsvInput::share_spellings(const std::function<bool()>& infer) {
  Bytes bytes;
  if (host().rank() == 0) {
    put(bytes, infer());
    put(bytes, files_.can_be_reread());
    for (const ColumnFormat& column : columns_) {
      put(bytes, column.spelling);
      put_text(bytes, column.odd_value);
    }
  }
  bytes = host().broadcast(std::move(bytes));
  WireReader in(bytes);
  may_sample_more_ = in.get<bool>() && std::ranges::all_of(files_.files(), &InputFile::is_regular);
  can_start_over_ = in.get<bool>();
  for (ColumnFormat& column : columns_) {
    column.spelling = in.get<Spelling>();
    column.odd_value = in.get_text();
    if (column.type() == Type::Null && !can_start_over_ &&
        column.meaning == ColumnFormat::Meaning::Any) {
      hold_as_text(column.spelling, Type::Float64);  // which holds whatever is still to come
    }
  }
}

void CsvInput::sample_all_over() {
  if (!may_sample_more_) {
    return;
  }
  const std::vector<std::uint64_t> sizes = host().share_out(
      files_.files().size(), [&](std::size_t file) { return StreamText::measure(files_, file); });
  share_spellings([&] {
    infer_spellings(files_, sizes, columns_);
    return false;
  });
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

SourceTraits CsvInput::traits() const {
  SourceTraits traits = LenientInput::traits();
  traits.can_be_reread = can_start_over_;
  traits.streams = files_.is_streamed() ? files_.files().size() : 0;
  for (const ColumnFormat& column : columns_) {
    traits.narrower_types.push_back(column.spelling.keeps_spelling ? Type::Null
                                                                   : column.spelling.likely_type);
  }
  return traits;
}

std::unique_ptr<Splits> CsvInput::cut(const ScanRequest& request) {
  return files_.is_streamed() ? csv_streams(*this, request) : csv_ranges(*this, settled_, request);
}

void CsvInput::retype(const Retyping& retyping) {
  Spelling& spelling = columns_[retyping.column].spelling;
  if (retyping.type == Type::Null) {
    sample_all_over();
  } else if (retyping.type == Type::Text && spelling.type == Type::Int64) {
    hold_as_text(spelling, Type::Int64);
  } else {
    spelling.type = retyping.type;
    spelling.likely_type = Type::Null;
    spelling.is_meant = false;
  }
}

}  // namespace quern::detail
