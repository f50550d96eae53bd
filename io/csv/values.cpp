#include "csv/values.h"

#include <fmt/core.h>

#include <algorithm>

#include "columns/names.h"
#include "columns/storage.h"
#include "columns/utf8.h"
#include "csv/machine.h"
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
    if (index.has_returns && list.field + 1 == list.layout.fields) {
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
    if (rows.size() == firsts.size()) {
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

// Returns the fields that no kernel has converted.
RowList convert_plain(const FieldList& list, Column& out) {
  const Spans spans(list);
  const Fields fields = spans.fields();
  RowList declined;
  switch (out.type()) {
    case Type::Float64: convert_decimals(fields, out.floats().data(), declined); return declined;
    case Type::Int64: convert_integers(fields, out.ints().data(), declined); return declined;
    case Type::Date: convert_dates(fields, out.ints().data(), declined); return declined;
    case Type::Text: break;
    default: return all_rows(fields.count);
  }
  convert_texts(fields, out, declined);
  if (list.block.index().needs_decoding) {
    const Dialect& dialect = list.layout.dialect;
    for (std::uint32_t i = 0; i < fields.count; ++i) {
      if (std::ranges::any_of(fields[i],
                              [&](char c) { return c == dialect.quote || c == dialect.escape; })) {
        declined.push_back(i);
      }
    }
  }
  return declined;
}

// The type that an inferred column takes on for a value that it cannot hold. A word among numbers
// or dates is a mistake, not a reason to make them all text.
std::optional<Type> widened(Type type, std::string_view text) {
  const Type own = type_of_value(text);
  const Type wider = widest(type, own);
  const bool is_code = type == Type::Int64 && own == Type::Text && parse_float(text);
  return wider != type && (wider != Type::Text || type == Type::Null || is_code)
             ? std::optional(wider)
             : std::nullopt;
}

std::optional<Fault> store(Column& out, std::uint32_t row, Decoded value,
                           const ColumnFormat& format, std::size_t column) {
  const auto fault = [&](std::string_view cause, std::string hint) {
    return Fault{row, fmt::format("column {}: {}", in_quotes(format.name), cause), std::move(hint)};
  };
  if (value.is_null) {
    out.set_null(row);
    return std::nullopt;
  }
  if (format.type == Type::Text) {
    if (!is_utf8(value.text)) {
      return fault(in_quotes(value.text) + " is not UTF-8",
                   "name the file's encoding, as in --encoding CP1252");
    }
    Storage::cells(out)[row] = Storage::make_cell(out, value.text);
    return std::nullopt;
  }
  const std::string_view text = trim_spaces(value.text);
  const bool is_parsed =
      format.type != Type::Null ? parse_into(out, row, text) : is_null_word(text);
  if (!format.is_declared && (!is_parsed || format.type == Type::Int64)) {
    if (const auto type = widened(format.type, text)) {
      Fault misfit = fault(
          fmt::format(
              "{} does not fit {}, the type of the first rows, and a pipe cannot be read again",
              in_quotes(text), type_name(format.type)),
          "add --type " + in_quotes(format.name + "=" + std::string(type_name(*type))));
      misfit.retyping = {column, *type};
      return misfit;
    }
  }
  if (is_parsed) {
    return std::nullopt;
  }
  return fault(why_not(format.type, text),
               format.is_declared ? ""
                                  : fmt::format("if the column is meant to be text, add --type {}",
                                                in_quotes(format.name + "=text")));
}

}  // namespace

void ColumnFormat::save(Bytes& out) const {
  put_text(out, name);
  put(out, type);
  put(out, is_declared);
  put(out, likely_type);
}

ColumnFormat ColumnFormat::load(WireReader& in) {
  return {std::string(in.get_text()), in.get<Type>(), in.get<bool>(), in.get<Type>()};
}

Column convert_fields(const FieldList& fields, const ColumnFormat& format, std::size_t column,
                      Faults& faults) {
  Column out = format.type == Type::Null ? Column(Type::Null, fields.rows.size())
                                         : Storage::uninitialized(format.type, fields.rows.size());
  std::string scratch;
  for (const std::uint32_t row : convert_plain(fields, out)) {
    const std::string_view raw =
        fields.block.raw(Line{fields.firsts[fields.rows[row]] + fields.field, 1});
    if (auto fault =
            store(out, row, decode_field(raw, fields.layout.dialect, scratch), format, column)) {
      out.set_null(row);
      faults.push_back(std::move(*fault));
    }
  }
  return out;
}

}  // namespace quern::detail
