#include "formats/parquet/read/input.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/offsets.h"
#include "columns/storage.h"
#include "common/column_names.h"
#include "common/file_filter.h"
#include "common/input_settings.h"
#include "common/typed_values.h"
#include "expr/conversion.h"
#include "files/sharing.h"
#include "kernels/parse_value.h"

namespace quern::detail::parquet {
namespace {

std::vector<std::string> names_in(const Schema& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

bool go_together(Type one, Type other) {
  return one == other || one == Type::Null || other == Type::Null ||
         widest(one, other) != Type::Text;
}

}  // namespace

ParquetInput::ParquetInput(Host& host, std::vector<InputFile> files, const ReadOptions& options)
    : LenientInput(host, options, files), files_(std::move(files)) {
  const std::vector<Bytes> summaries =
      share_results(host, files_.size(), [this](std::size_t file) { return summary_of(file); });
  std::map<std::string_view, std::size_t> known;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    WireReader in(summaries[file]);
    if (const std::string_view failure = in.get_text(); !failure.empty()) {
      failures_.emplace(file, failure);
      layout_of_.push_back(0);
      continue;
    }
    const auto [layout, is_new] = known.emplace(in.get_text(), layouts_.size());
    if (is_new) {
      add_layout(layout->first);
    }
    layout_of_.push_back(layout->second);
    for (std::size_t number = 0; !in.done(); ++number) {
      const auto rows = in.get<std::uint64_t>();
      plain_bytes_ += std::max(static_cast<double>(in.get<std::int64_t>()), 0.0);
      groups_.resize(groups_.size() + (rows != 0 ? 1 : 0), {file, number, rows_, rows});
      rows_ += rows;
    }
  }
  // A file with no rows says nothing of types, unless none has any.
  std::vector<bool> has_rows(layouts_.size(), groups_.empty());
  for (const Group& group : groups_) {
    has_rows[layout_of_[group.file]] = true;
  }
  for (std::size_t layout = 0; layout < layouts_.size(); ++layout) {
    if (has_rows[layout]) {
      add_fields(layouts_[layout]);
    }
  }
  if (fields_.empty()) {
    throw failures_.empty() ? Error(printable(files_[0].path) + " has no columns")
                            : Error(failures_.begin()->second);
  }
  schema_ = with_file_functions(fields_);
  for (std::size_t column = 0; column < fields_.size(); ++column) {
    if (fields_[column].type == Type::Instant) {
      instants_.push_back(column);
      schema_.push_back(offsets_field(fields_[column].name));
    }
  }
}

// A decimal that is declared as text or as a float goes there straight from its digits.
OpenFile ParquetInput::read_footer(std::size_t file) const {
  OpenFile opened =
      open_file(files_[file], host().settings().memory / 2 / (host().most_threads() + 1));
  for (FileColumn& column : opened.columns) {
    if (ValueType& type = column.type; type.kind == ValueType::Kind::Decimal) {
      const std::optional<StoredType> declared = declared_type(options(), type.name);
      type.type = declared == Type::Text || declared == Type::Float64 ? *declared : type.type;
      type.must_be_exact = must_be_exact(type.name, declared.has_value(), options());
    }
  }
  return opened;
}

Bytes ParquetInput::summary_of(std::size_t file) const {
  Bytes summary;
  try {
    const OpenFile opened = read_footer(file);
    Bytes layout;
    for (const FileColumn& column : opened.columns) {
      put_text(layout, column.type.name);
      put(layout, column.type.type.type);
      put(layout, column.type.type.bits);
      put(layout, column.is_nested);
      put_text(layout, column.note.unit);
    }
    put_text(summary, "");
    put_text(summary, layout);
    for (const RowGroup& group : opened.metadata.groups) {
      put(summary, std::array{group.rows, group.plain_bytes});
    }
  } catch (const Error& error) {
    put_text(summary, error.marked());
  }
  return summary;
}

void ParquetInput::add_layout(std::string_view saved) {
  Layout& layout = layouts_.emplace_back();
  for (WireReader in(saved); !in.done();) {
    layout.fields.push_back(
        {std::string(in.get_text()), in.get<Type>(), false, in.get<std::uint8_t>()});
    layout.is_nested.push_back(in.get<bool>());
    layout.units.emplace_back(in.get_text());
    layout.fields.back().type = layout.is_nested.back() ? Type::Text : layout.fields.back().type;
  }
}

void ParquetInput::add_fields(const Layout& layout) {
  const auto places = match_names(names_in(layout.fields), names_in(fields_));
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Field& own = layout.fields[i];
    const std::optional<std::uint32_t> place = places[i];
    Field& field = place ? fields_[*place] : fields_.emplace_back(own);
    units_.resize(fields_.size(), layout.units[i]);
    if (!go_together(field.type, own.type)) {
      field = {field.name, declared_type(options(), field.name).value_or(field.type).type};
    } else if (own.type != Type::Null) {
      field.bits = field.type == Type::Null ? own.bits : std::max(field.bits, own.bits);
      field.type = widest(field.type, own.type);
    }
  }
}

std::shared_ptr<const MatchedFile> ParquetInput::open(std::size_t file) const {
  std::shared_ptr<Slot> slot;
  {
    const std::scoped_lock lock(mutex_);
    if (!open_.contains(file) && open_.size() >= host().most_threads()) {
      open_.erase(open_.begin()->first < file ? open_.begin() : std::prev(open_.end()));
    }
    slot = open_.try_emplace(file, std::make_shared<Slot>()).first->second;
  }
  const std::scoped_lock lock(slot->mutex);
  if (slot->file) {
    return slot->file;
  }
  const auto matched = std::make_shared<MatchedFile>(MatchedFile{read_footer(file)});
  for (const auto place :
       match_names(names_in(fields_), names_in(layouts_[layout_of_[file]].fields))) {
    const Field& field = fields_[matched->matches.size()];
    FileColumn* column = place ? &matched->columns.at(*place) : nullptr;
    if (column != nullptr && column->type.type.type != field.type) {
      const Schema own = {{field.name, column->type.type.type, false, column->type.type.bits}};
      column->type.conversion = converted(column_expr(own, 0), field.type, field.name);
    }
    matched->matches.push_back(column);
  }
  return slot->file = matched;
}

std::optional<std::size_t> ParquetInput::source_of(std::size_t column) const {
  const std::size_t first_offset = schema_.size() - instants_.size();
  if (column >= first_offset) {
    return instants_[column - first_offset];
  }
  return column < width() ? std::optional(column) : std::nullopt;
}

std::uint64_t ParquetInput::row_bytes(const std::vector<bool>& columns) const {
  const double stored =
      plain_bytes_ / static_cast<double>(rows_ + 1) / static_cast<double>(width());
  return (sizeof(std::uint64_t) + static_cast<std::uint64_t>(std::min(stored, 1e9))) *
         static_cast<std::uint64_t>(std::max<std::ptrdiff_t>(std::ranges::count(columns, true), 1));
}

bool ParquetInput::may_pass(const MatchedFile& file, const Group& group,
                            const std::vector<ExprPtr>& conditions) const {
  std::vector<ColumnPtr> least(schema_.size());
  std::vector<ColumnPtr> greatest(schema_.size());
  for (std::size_t column = 0; column < width(); ++column) {
    if (const FileColumn* own = file.matches[column];
        own != nullptr && is_bounded(conditions, column)) {
      std::tie(least[column], greatest[column]) = bounds_of(file, group.number, *own);
    }
  }
  return detail::may_pass(conditions,
                          {Batch(1, std::move(least)), Batch(1, std::move(greatest))})[0];
}

void ParquetInput::expect_columns(std::size_t file, const std::vector<bool>& used) const {
  const Layout& layout = layouts_[layout_of_[file]];
  const std::string path = printable(files_[file].path);
  const auto places = match_names(names_in(fields_), names_in(layout.fields));
  for (std::size_t column = 0; column < used.size(); ++column) {
    const std::optional<std::size_t> source = used[column] ? source_of(column) : std::nullopt;
    if (!source) {
      continue;
    }
    const Field& field = fields_[*source];
    const std::optional<std::uint32_t> place = places[*source];
    if (!place && !options().union_columns) {
      throw Error(fmt::format("{} lacks the column {}, which other files have", path,
                              in_quotes(field.name)),
                  "its columns are " + list_fields(layout.fields) +
                      "; to fill the others with nulls, add " + switch_setting("union", true));
    }
    if (place && layout.is_nested[*place]) {
      throw nested_column(field.name).at(path);
    }
    if (place && !layout.units[*place].empty() && !units_[*source].empty() &&
        layout.units[*place] != units_[*source]) {
      throw Error(fmt::format("the column {} counts {} here, and {} in another file",
                              in_quotes(field.name), layout.units[*place], units_[*source]),
                  "read the files apart, and unite them in SQL")
          .at(path);
    }
    if (place && layout.fields[*place].type != field.type &&
        ((!go_together(layout.fields[*place].type, field.type) &&
          !declared_type(options(), field.name)) ||
         !converted(column_expr(layout.fields, *place), field.type, field.name))) {
      throw Error(
          fmt::format("the column {} is of type {} here, and {} in another file",
                      in_quotes(field.name), type_name(layout.fields[*place].type),
                      type_name(field.type)),
          has_day(field.type) && has_day(layout.fields[*place].type)
              ? "only to_zone makes one of the other: read the files apart, and unite them in SQL"
              : "choose one with " + data_setting("type", field.name + "=TYPE"))
          .at(path);
    }
  }
}

std::string ParquetInput::describe() const {
  return (files_.size() == 1 ? printable(files_[0].path) : fmt::format("{} files", files_.size())) +
         ", Parquet";
}

std::string ParquetInput::explain(const ScanRequest& request) const {
  const std::vector<bool> wanted = files_for(request);
  const auto count = std::ranges::count_if(groups_, [&](const Group& group) {
    return wanted[group.file] &&
           (request.conditions.empty() || may_pass(*open(group.file), group, request.conditions));
  });
  return explain_files(wanted) + fmt::format("{} of {} row groups\n", count, groups_.size());
}

SourceTraits ParquetInput::traits() const {
  SourceTraits traits = LenientInput::traits();
  traits.rows = rows_;
  return traits;
}

std::unique_ptr<Splits> ParquetInput::cut(const ScanRequest& request) {
  const std::vector<bool> wanted = files_for(request);
  for (const auto& [file, failure] : failures_) {
    if (wanted[file]) {
      throw Error(failure);
    }
  }
  std::vector<bool> is_checked(layouts_.size());
  for (const Group& group : groups_) {
    if (wanted[group.file] && !is_checked[layout_of_[group.file]]) {
      is_checked[layout_of_[group.file]] = true;
      expect_columns(group.file, request.columns);
    }
  }
  return cut_groups(*this, request);
}

}  // namespace quern::detail::parquet
