#include "typing/convert.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/storage.h"
#include "columns/utf8.h"
#include "common/input_settings.h"
#include "files/digits.h"
#include "kernels/parse_value.h"
#include "typing/read_value.h"

namespace quern::detail {
namespace {

// Programs that print floats in full write an exponent, or more digits than the kernel takes. With
// the column's decimal mark in it, such a number needs none of ValueReader's doubts.
RowList convert_full_floats(const Fields& fields, const RowList& rows, StoredType type,
                            std::span<double> out) {
  RowList declined;
  for (const std::uint32_t row : rows) {
    const std::string_view text = fields[row];
    const bool has_mark = std::ranges::find(text, fields.decimal_mark) != text.end();
    const auto value = has_mark ? parse_float(text, fields.decimal_mark) : std::nullopt;
    if (value && type.holds(*value)) {
      out[row] = *value;
    } else {
      declined.push_back(row);
    }
  }
  return declined;
}

// Returns the fields that no kernel has converted.
RowList convert_plain(const FieldTexts& texts, Fields fields, const ColumnFormat& format,
                      const ReadOptions& options, Column& out) {
  const DecimalMark mark = format.spelling.marks[mark_index(texts.delimiter())];
  fields.decimal_mark = mark == DecimalMark::Comma ? ',' : '.';
  RowList declined;
  if (out.type() == Type::Text) {
    convert_texts(fields, out, declined);
    texts.decline_texts(fields, declined);
    return declined;
  }
  if (out.type() == Type::Float64 && mark != DecimalMark::Unknown) {
    convert_decimals(fields, out.floats().data(), declined);
    declined = convert_full_floats(fields, declined, format.declared.value_or(Type::Float64),
                                   out.floats());
  } else if (out.type() == Type::Int64) {
    convert_integers(fields, out.ints().data(), declined);
  } else if (!is_temporal(out.type()) || format.spelling.pattern ||
             format.spelling.digits == Digits::Epoch) {
    return all_rows(fields.count);
  } else if (out.type() == Type::Date && format.spelling.has_midnights) {
    convert_midnights(fields, out.ints().data(), declined);
  } else if (out.type() == Type::Date) {
    convert_dates(fields, out.ints().data(), declined);
  } else if (out.type() == Type::Time) {
    convert_times(fields, out.ints().data(), declined);
  } else {
    convert_moments(fields, out.type(), out.ints().data(), declined);
  }
  if (!options.nulls.empty()) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return is_null_word(fields[row], options); });
  }
  if (format.declared == StoredType(Type::Float64, 32)) {
    decline_also(declined, fields.count,
                 [values = out.floats()](std::size_t row) { return may_round_twice(values[row]); });
  }
  if (out.type() == Type::Int64 && format.declared && format.declared->bits < 64) {
    decline_also(declined, fields.count,
                 [type = *format.declared, values = out.ints()](std::size_t row) {
                   return !type.holds(values[row]);
                 });
  }
  return declined;
}

std::optional<Misfit> store_text(std::string_view text, Column& out, std::uint32_t row) {
  if (!is_utf8(text)) {
    return Misfit{"is not UTF-8",
                  "name the file's encoding, as in " + setting("encoding", "CP1252")};
  }
  Storage::cells(out)[row] = Storage::make_cell(out, text);
  return std::nullopt;
}

// A word among numbers or dates is a mistake, not a reason to make them all text.
Fault fault_of(Misfit misfit, std::string_view text, const ColumnFormat& format,
               std::size_t column) {
  const auto declare = [&](Type type) {
    return "add " + data_setting("type", format.name + "=" + std::string(type_name(type)));
  };
  Fault fault{.cause = {}, .hint = std::move(misfit.hint), .is_doubt = misfit.is_doubt};
  if (misfit.wider) {
    // Where the job can start over, nobody sees this.
    misfit.reason =
        fmt::format("does not fit {}, the type of the first rows, and a pipe cannot be read again",
                    type_name(format.type()));
    fault.hint = declare(*misfit.wider);
    fault.retyping = {column, *misfit.wider};
  } else if (!format.declared && format.type() != Type::Text &&
             format.meaning == ColumnFormat::Meaning::Any &&
             (fault.hint.empty() || fault.is_doubt)) {
    fault.hint += (fault.hint.empty() ? "" : "; ") +
                  ("if the column is meant to be text, " + declare(Type::Text));
  }
  if (!misfit.wider && format.type() != Type::Text &&
      (text.find_first_of("0123456789") == std::string_view::npos || is_error_cell(text))) {
    fault.hint = "if it stands for no value, add " + data_setting("null", text) +
                 (fault.hint.empty() ? "" : "; ") + fault.hint;
  }
  fault.cause =
      fmt::format("column {}: {} {}", in_quotes(format.name), in_quotes(text), misfit.reason);
  return fault;
}

void refuse_rounded(const Fields& fields, const std::string& name, Column& out, Faults& faults) {
  for (std::uint32_t row = 0; row < fields.count; ++row) {
    if (fields[row].size() > float_digits && !out.is_null(row) &&
        !has_digits_of(out.floats()[row], fields[row])) {
      out.set_null(row);
      faults.push_back(rounding_fault(name, fields[row]));
      faults.back().row = row;
    }
  }
}

}  // namespace

Column convert_fields(const FieldTexts& texts, const ColumnFormat& format, std::size_t column,
                      const ReadOptions& options, bool may_sample_more, Faults& faults) {
  const Type type = format.type();
  const Fields fields = texts.plain();
  Column out = type == Type::Null ? Column(Type::Null, fields.count)
                                  : Storage::uninitialized(type, fields.count);
  const ValueReader reader(format, texts.delimiter(), options);
  std::string scratch;
  for (const std::uint32_t row : convert_plain(texts, fields, format, options, out)) {
    const std::optional<std::string_view> value = texts.decode(row, type == Type::Text, scratch);
    if (const std::string_view text = value.value_or(""); !value) {
      out.set_null(row);
    } else if (auto misfit =
                   type == Type::Text ? store_text(text, out, row) : reader.read(text, out, row)) {
      out.set_null(row);
      const bool asks_for_more = may_sample_more && !misfit->is_plain && type != Type::Text;
      faults.push_back(asks_for_more ? Fault{.cause = {}, .retyping = Retyping{column, Type::Null}}
                                     : fault_of(std::move(*misfit), text, format, column));
      faults.back().row = row;
    }
  }
  if (type == Type::Float64 && must_be_exact(format.name, format.declared.has_value(), options)) {
    refuse_rounded(fields, format.name, out, faults);
  }
  if (format.declared == StoredType(Type::Float64, 32)) {
    for (double& value : out.floats()) {
      value = static_cast<float>(value);
    }
  }
  return out;
}

Column convert_offsets(const FieldTexts& texts, const ColumnFormat& format,
                       const ReadOptions& options) {
  const Fields fields = texts.plain();
  Column out = Storage::uninitialized(Type::Int64, fields.count);
  RowList declined;
  if (format.spelling.pattern) {
    declined = all_rows(out.size());
  } else {
    convert_offsets(fields, out.ints().data(), declined);
  }
  const ValueReader reader(format, texts.delimiter(), options);
  std::string scratch;
  for (const std::uint32_t row : declined) {
    if (const auto offset = reader.offset_in(texts.decode(row, false, scratch).value_or(""))) {
      out.ints()[row] = *offset;
    } else {
      out.set_null(row);
    }
  }
  return out;
}

}  // namespace quern::detail
