#include "formats/csv/values.h"

#include <algorithm>
#include <bit>

#include "columns/long_text.h"
#include "columns/names.h"

namespace quern::detail {
namespace {

static_assert(index_padding >= field_padding);

/// Where the fields lie, less the spaces and quotes around them.
class Spans {
 public:
  explicit Spans(const FieldList& list)
      : text_(list.block.text()),
        count_(list.rows.size()),
        begins_(list.storage.as<std::uint32_t>()),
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
      locate_evenly(bounds + firsts.front(), width);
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

  // A field's two bounds are one load, and those of four fields two stores.
  void locate_evenly(const std::uint32_t* bounds, std::size_t width) {
    using Four [[gnu::vector_size(16)]] = std::uint32_t;
    const auto [begins, ends, count] = std::tuple(begins_, ends_, count_);
    const auto pair_from = [width](const std::uint32_t* own) {
      return std::bit_cast<Four>(
          WordPair{bits_at<std::uint64_t>(reinterpret_cast<const char*>(own)),
                   bits_at<std::uint64_t>(reinterpret_cast<const char*>(own + width))});
    };
    std::size_t i = 0;
    for (; i + 4 <= count; i += 4, bounds += 4 * width) {
      const Four first = pair_from(bounds);
      const Four last = pair_from(bounds + 2 * width);
      const Four four_begins = __builtin_shufflevector(first, last, 0, 2, 4, 6) + 1;
      const Four four_ends = __builtin_shufflevector(first, last, 1, 3, 5, 7);
      std::memcpy(begins + i, &four_begins, sizeof(Four));
      std::memcpy(ends + i, &four_ends, sizeof(Four));
    }
    for (; i < count; ++i, bounds += width) {
      begins[i] = bounds[0] + 1;
      ends[i] = bounds[1];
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
  std::uint32_t* begins_;
  std::uint32_t* ends_;
};

}  // namespace

Fields FieldList::plain() const {
  storage.resize(2 * rows.size() * sizeof(std::uint32_t));
  return Spans(*this).fields();
}

bool FieldList::is_null_text(std::string_view text) const {
  return layout.dialect.has_nulls_in_text && std::ranges::count(options.nulls, text) != 0;
}

void FieldList::decline_texts(const Fields& fields, RowList& declined) const {
  if (layout.dialect.has_nulls_in_text) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return is_null_text(fields[row]); });
  }
  if (field == 0 && block.has_marked_rows) {
    decline_also(declined, fields.count,
                 [&](std::size_t row) { return fields[row] == null_row_mark; });
  }
  if (block.index().needs_decoding) {
    decline_also(declined, fields.count, [&, dialect = layout.dialect](std::size_t row) {
      return std::ranges::any_of(fields[row],
                                 [&](char c) { return c == dialect.quote || c == dialect.escape; });
    });
  }
}

std::optional<std::string_view> FieldList::decode(std::size_t row, bool is_text,
                                                  std::string& scratch) const {
  const std::uint32_t first = firsts[rows[row]];
  const Decoded value = decode_field(block.raw(Line{first + field, 1}), layout.dialect, scratch);
  const std::string_view text = is_text ? value.text : trim_spaces(value.text);
  const bool is_null =
      value.is_null || is_null_text(text) || (field == 0 && block.is_null_row(first));
  return is_null ? std::nullopt : std::optional(text);
}

}  // namespace quern::detail
