#include "formats/csv/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/storage.h"
#include "columns/utf8.h"
#include "files/digits.h"
#include "formats/csv/read_value.h"
#include "kernels/convert.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

static_assert(index_padding >= field_padding);

/// Where the fields lie, less the spaces and quotes around them.
class Spans {
 public:
  explicit Spans(const FieldList& list)
      : text_(list.block.text()),
        count_(list.rows.size()),
        storage_(2 * count_ * sizeof(std::uint32_t)),
        begins_(storage_.as<std::uint32_t>()),
        ends_(begins_ + count_) {
    const Index& index = list.block.index();
    const Dialect& dialect = list.layout.dialect;
    locate(list);
    if (index.has_returns &&
        (list.field + 1 == list.layout.fields || !list.layout.stacks.empty())) {
      drop_returns();
    }
    if (index.has_spaces && dialect.spaces != Dialect::Spaces::Kept) {
      drop_spaces();
    }
    if (index.has_quotes && dialect.quote) {
      drop_quotes(*dialect.quote);
      if (dialect.spaces == Dialect::Spaces::Dropped) {
        drop_spaces();
      }
    }
  }

  Fields fields() const { return {text_, begins_, ends_, count_}; }

 private:
  void locate(const FieldList& list) {
    const std::uint32_t* bounds = list.block.index().bounds() + list.field;
    std::uint32_t* __restrict begins = begins_;
    std::uint32_t* __restrict ends = ends_;
    const auto put = [&](std::size_t i, std::size_t first) {
      begins[i] = bounds[first] + 1;
      ends[i] = bounds[first + 1];
    };
    const RowSpan firsts = list.firsts;
    const RowSpan rows = list.rows;
    const std::size_t width = list.layout.fields;
    const bool takes_all = !rows.empty() && rows.size() == firsts.size();
    if (takes_all && list.layout.stacks.empty() &&
        firsts.back() - firsts.front() == (firsts.size() - 1) * width) {
      // No line lies between the rows, so no load has to wait for another.
      for (std::size_t i = 0, first = firsts.front(); i < rows.size(); ++i, first += width) {
        put(i, first);
      }
    } else if (takes_all) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        put(i, firsts[i]);
      }
    } else {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        put(i, firsts[rows[i]]);
      }
    }
  }

  // Moves each field's ends inward, as `narrow` says.
  template <class Narrow>
  void narrow_all(Narrow narrow) {
    const auto [text, begins, ends, count] = std::tuple(text_, begins_, ends_, count_);
    for (std::size_t i = 0; i < count; ++i) {
      std::uint32_t begin = begins[i];
      std::uint32_t end = ends[i];
      narrow(text, begin, end);
      begins[i] = begin;
      ends[i] = end;
    }
  }

  void drop_returns() {
    narrow_all([](const char* text, std::uint32_t begin, std::uint32_t& end) {
      end -= end > begin && text[end - 1] == '\r' && text[end] == '\n' ? 1 : 0;
    });
  }

  void drop_spaces() {
    narrow_all([](const char* text, std::uint32_t& begin, std::uint32_t& end) {
      while (text[begin] == ' ' && begin < end) {
        ++begin;
      }
      while (end > begin && text[end - 1] == ' ') {
        --end;
      }
    });
  }

  void drop_quotes(char quote) {
    narrow_all([quote](const char* text, std::uint32_t& begin, std::uint32_t& end) {
      if (text[begin] == quote && end - begin >= 2 && text[end - 1] == quote) {
        ++begin;
        --end;
      }
    });
  }

  const char* text_;
  std::size_t count_;
  Buffer storage_;
  std::uint32_t* begins_;
  std::uint32_t* ends_;
};

bool is_null_text(const FieldList& list, std::string_view text) {
  return list.layout.dialect.has_nulls_in_text && std::ranges::count(list.options.nulls, text) != 0;
}

RowList convert_plain_texts(const FieldList& list, const Fields& fields, Column& out) {
  RowList declined;
  convert_texts(fields, out, declined);
  if (list.layout.dialect.has_nulls_in_text) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return is_null_text(list, fields[row]); });
  }
  if (list.field == 0 && list.block.has_marked_rows) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return fields[row] == null_row_mark; });
  }
  if (list.block.index().needs_decoding) {
    decline_also(declined, fields.count, [&, dialect = list.layout.dialect](std::size_t row) {
      return std::ranges::any_of(fields[row],
                                 [&](char c) { return c == dialect.quote || c == dialect.escape; });
    });
  }
  return declined;
}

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
RowList convert_plain(const FieldList& list, const ColumnFormat& format, Column& out) {
  const Spans spans(list);
  Fields fields = spans.fields();
  const DecimalMark mark = format.spelling.marks[mark_index(list.layout.dialect)];
  fields.decimal_mark = mark == DecimalMark::Comma ? ',' : '.';
  RowList declined;
  if (out.type() == Type::Text) {
    return convert_plain_texts(list, fields, out);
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
  if (!list.options.nulls.empty()) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return is_null_word(fields[row], list.options); });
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

bool must_be_exact(const ColumnFormat& format, const ReadOptions& options) {
  return std::ranges::any_of(options.exact_columns, [&](const std::string& name) {
    return name == "*" ? !format.declared : name == format.name;
  });
}

void refuse_rounded(const FieldList& list, const std::string& name, Column& out, Faults& faults) {
  const Spans spans(list);
  const Fields fields = spans.fields();
  for (std::uint32_t row = 0; row < fields.count; ++row) {
    if (fields[row].size() > float_digits && !out.is_null(row) &&
        !has_digits_of(out.floats()[row], fields[row])) {
      out.set_null(row);
      faults.push_back({row,
                        fmt::format("column {}: {} has more digits than a float keeps",
                                    in_quotes(name), in_quotes(fields[row])),
                        fmt::format("{} rounds it; {} keeps it, for a column of text "
                                    "or a server's DECIMAL",
                                    data_setting("type", name + "=float64"),
                                    data_setting("type", name + "=text"))});
    }
  }
}

}  // namespace

Column convert_fields(const FieldList& fields, const ColumnFormat& format, std::size_t column,
                      bool may_sample_more, Faults& faults) {
  const Type type = format.type();
  Column out = type == Type::Null ? Column(Type::Null, fields.rows.size())
                                  : Storage::uninitialized(type, fields.rows.size());
  const ValueReader reader(format, fields.layout.dialect, fields.options);
  std::string scratch;
  for (const std::uint32_t row : convert_plain(fields, format, out)) {
    const Decoded field = fields.decode(row, scratch);
    const std::string_view text = type == Type::Text ? field.text : trim_spaces(field.text);
    if (field.is_null || is_null_text(fields, text) ||
        (fields.field == 0 && fields.block.is_null_row(fields.firsts[fields.rows[row]]))) {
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
  if (type == Type::Float64 && must_be_exact(format, fields.options)) {
    refuse_rounded(fields, format.name, out, faults);
  }
  if (format.declared == StoredType(Type::Float64, 32)) {
    for (double& value : out.floats()) {
      value = static_cast<float>(value);
    }
  }
  return out;
}

Column convert_offsets(const FieldList& fields, const ColumnFormat& format) {
  Column out = Storage::uninitialized(Type::Int64, fields.rows.size());
  RowList declined;
  if (format.spelling.pattern) {
    declined = all_rows(out.size());
  } else {
    convert_offsets(Spans(fields).fields(), out.ints().data(), declined);
  }
  const ValueReader reader(format, fields.layout.dialect, fields.options);
  std::string scratch;
  for (const std::uint32_t row : declined) {
    if (const auto offset = reader.offset_in(trim_spaces(fields.decode(row, scratch).text))) {
      out.ints()[row] = *offset;
    } else {
      out.set_null(row);
    }
  }
  return out;
}

}  // namespace quern::detail
