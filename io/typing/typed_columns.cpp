#include "typing/typed_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "columns/offsets.h"
#include "files/folder_keys.h"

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

TypedColumns::TypedColumns(const std::vector<std::string>& names, const ReadOptions& options,
                           const std::vector<InputFile>& files)
    : options_(without_keys(options, key_names(files), names)),
      formats_(declare_columns(names, options_)) {}

void TypedColumns::share_spellings(Host& host, bool can_start_over) {
  Bytes bytes;
  for (std::size_t i = 0; host.rank() == 0 && i < formats_.size(); ++i) {
    put(bytes, formats_[i].spelling);
    put_text(bytes, formats_[i].odd_value);
  }
  bytes = host.broadcast(std::move(bytes));
  WireReader in(bytes);
  for (ColumnFormat& column : formats_) {
    column.spelling = in.get<Spelling>();
    column.odd_value = in.get_text();
    if (column.type() == Type::Null && !can_start_over &&
        column.meaning == ColumnFormat::Meaning::Any) {
      hold_as_text(column.spelling, Type::Float64);  // which holds whatever is still to come
    }
  }
}

void TypedColumns::retype(const Retyping& retyping) {
  Spelling& spelling = formats_[retyping.column].spelling;
  if (retyping.type == Type::Text && spelling.type == Type::Int64) {
    hold_as_text(spelling, Type::Int64);
  } else {
    spelling.type = retyping.type;
    spelling.likely_type = Type::Null;
    spelling.is_meant = false;
  }
}

std::vector<std::size_t> TypedColumns::with_offsets() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < formats_.size(); ++i) {
    if (formats_[i].type() == Type::Instant && formats_[i].spelling.digits != Digits::Epoch) {
      found.push_back(i);
    }
  }
  return found;
}

Schema TypedColumns::schema() const {
  Schema schema;
  for (const ColumnFormat& column : formats_) {
    const Spelling& spelling = column.spelling;
    schema.push_back(
        {column.name, column.type(), false, column.declared.value_or(Type::Null).bits,
         spelling.is_meant && column.type() == Type::Text ? spelling.likely_type : Type::Null,
         spelling.keeps_spelling});
  }
  schema = with_file_functions(std::move(schema));
  for (const std::size_t column : with_offsets()) {
    schema.push_back(offsets_field(formats_[column].name));
  }
  return schema;
}

std::vector<Type> TypedColumns::narrower_types() const {
  std::vector<Type> types(formats_.size());
  std::ranges::transform(formats_, types.begin(), [](const ColumnFormat& column) {
    return column.spelling.keeps_spelling ? Type::Null : column.spelling.likely_type;
  });
  return types;
}

std::string TypedColumns::notes() const {
  constexpr std::size_t most_notes = 4;
  std::vector<std::string> notes = {""};
  for (const ColumnFormat& column : formats_) {
    if (const std::string note = note_on(column);
        notes.size() <= most_notes && std::ranges::count(notes, note) == 0) {
      notes.push_back(note);
    }
  }
  return fmt::to_string(fmt::join(notes, ", "));
}

std::optional<std::size_t> TypedColumns::source_of(std::size_t column) const {
  static const std::size_t file_functions = with_file_functions({}).size();
  const std::size_t first_offset = formats_.size() + file_functions;
  if (column >= first_offset) {
    return with_offsets()[column - first_offset];
  }
  return column < formats_.size() ? std::optional(column) : std::nullopt;
}

Column TypedColumns::convert(std::size_t column, const FieldTexts* texts, std::size_t rows,
                             bool may_sample_more, Faults& faults) const {
  const ColumnFormat& format = formats_[source_of(column).value_or(0)];
  const bool is_offset = column >= formats_.size();
  if (texts == nullptr) {
    return null_column(is_offset ? Type::Int64 : format.type(), rows);
  }
  return is_offset ? convert_offsets(*texts, format, options_)
                   : convert_fields(*texts, format, column, options_, may_sample_more, faults);
}

}  // namespace quern::detail
