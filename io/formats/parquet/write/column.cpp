#include "formats/parquet/write/column.h"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>

#include "columns/storage.h"
#include "columns/wire.h"
#include "formats/parquet/write/dictionary.h"
#include "formats/parquet/write/runs.h"

namespace quern::detail::parquet {
namespace {

Physical physical_for(const Field& field) {
  switch (field.type) {
    case Type::Bool: return Physical::Boolean;
    case Type::Text: return Physical::Bytes;
    case Type::Float64: return field.bits == 32 ? Physical::Float : Physical::Double;
    case Type::Int64: return field.bits < 64 ? Physical::Int32 : Physical::Int64;
    case Type::Null:
    case Type::Date: return Physical::Int32;
    default: return Physical::Int64;
  }
}

template <class Stored, class Held>
void append_narrowed(std::span<const std::uint64_t> words, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + words.size() * sizeof(Stored));
  char* next = &out[start];
  for (const std::uint64_t word : words) {
    const auto value = static_cast<Stored>(std::bit_cast<Held>(word));
    std::memcpy(next, &value, sizeof value);
    next += sizeof value;
  }
}

void append_plain(std::span<const std::uint64_t> words, Physical type, std::string& out) {
  switch (type) {
    case Physical::Boolean: return append_packed(RowList(words.begin(), words.end()), 1, out);
    case Physical::Int32: return append_narrowed<std::int32_t, std::int64_t>(words, out);
    case Physical::Float: return append_narrowed<float, double>(words, out);
    default: out.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  }
}

void append_plain(std::span<const std::string_view> texts, Physical /*type*/, std::string& out) {
  for (const std::string_view text : texts) {
    put(out, static_cast<std::uint32_t>(text.size()));
    out += text;
  }
}

template <class T>
std::pair<T, T> extremes(std::span<const std::uint64_t> words) {
  T least = std::bit_cast<T>(words[0]);
  T greatest = least;
  for (const std::uint64_t word : words) {
    least = std::min(least, std::bit_cast<T>(word));
    greatest = std::max(greatest, std::bit_cast<T>(word));
  }
  return {least, greatest};
}

void set_bounds(std::span<const std::uint64_t> words, const Field& field, Statistics& out) {
  const auto set = [&]<class T>(T least, T greatest) {
    const StoredType type(field.type, field.bits);
    if (field.type == Type::Int64 && field.bits < 64 &&
        (!type.holds(least) || !type.holds(greatest))) {
      throw Error("the column " + in_quotes(field.name) + " has values that do not fit " +
                  std::string(type_name(type)));
    }
    append_plain(std::array{std::bit_cast<std::uint64_t>(least)}, physical_for(field),
                 out.min.emplace());
    append_plain(std::array{std::bit_cast<std::uint64_t>(greatest)}, physical_for(field),
                 out.max.emplace());
  };
  if (field.type == Type::Float64) {  // Readers may order -0 before 0.
    const auto [least, greatest] = extremes<double>(words);
    set(least == 0 ? -0.0 : least, greatest == 0 ? 0.0 : greatest);
  } else {
    std::apply(set, extremes<std::int64_t>(words));
  }
}

void set_bounds(std::span<const std::string_view> texts, const Field& /*field*/, Statistics& out) {
  constexpr std::size_t longest = 256;
  if (const auto [least, greatest] = std::ranges::minmax(texts);
      std::max(least.size(), greatest.size()) <= longest) {
    out.min = least;
    out.max = greatest;
  }
}

void append_page(PageHeader header, std::string_view plain, ColumnMetadata& chunk,
                 std::string& out) {
  constexpr int fastest_level = 1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  Buffer stored(ZSTD_compressBound(plain.size()));
  if (stored.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Error("a text is longer than Parquet's limit of 2 GiB");
  }
  const std::size_t size = ZSTD_compressCCtx(state.get(), stored.data(), stored.size(),
                                             plain.data(), plain.size(), fastest_level);
  if (ZSTD_isError(size) != 0) {
    throw Error(std::string("zstd compression failed: ") + ZSTD_getErrorName(size));
  }
  header.plain_bytes = static_cast<std::int32_t>(plain.size());
  header.stored_bytes = static_cast<std::int32_t>(size);
  header.checksum = static_cast<std::int32_t>(libdeflate_crc32(0, stored.data(), size));
  const std::string head = to_thrift(header);
  out.append(head).append(stored.data(), size);
  chunk.plain_bytes += static_cast<std::int64_t>(head.size() + plain.size());
  chunk.stored_bytes += static_cast<std::int64_t>(head.size() + size);
}

// A level is 1 where a row has a value. Their size in 4 bytes precedes them.
void append_levels(std::span<const Batch> pieces, std::size_t column, std::size_t rows,
                   bool has_nulls, std::string& page) {
  std::string runs;
  if (has_nulls) {
    RowList levels;
    levels.reserve(rows);
    for (const Batch& piece : pieces) {
      const Column& values = piece[column];
      for (std::size_t row = 0; row < values.size(); ++row) {
        levels.push_back(values.is_null(row) ? 0 : 1);
      }
    }
    append_runs(levels, 1, runs);
  } else {
    append_repeats(1, rows, 1, runs);
  }
  put(page, static_cast<std::uint32_t>(runs.size()));
  page += runs;
}

template <class Value>
void append_pages(std::span<const Batch> pieces, std::size_t column, const Field& field,
                  const Coded<Value>& coded, ColumnMetadata& chunk, std::string& out) {
  thread_local std::string page;
  const auto rows = static_cast<std::size_t>(chunk.values);
  const bool has_codes = !coded.codes.empty();
  const std::size_t present = has_codes ? coded.codes.size() : coded.values.size();
  Statistics& statistics = chunk.statistics.emplace();
  statistics.nulls = rows - present;
  if (present != 0) {
    set_bounds(coded.values, field, statistics);
  }
  if (has_codes) {
    chunk.dictionary_offset = out.size();
    page.clear();
    append_plain(coded.values, chunk.type, page);
    append_page({.type = PageType::Dictionary,
                 .dictionary = {{static_cast<std::int32_t>(coded.values.size())}}},
                page, chunk, out);
  }
  chunk.data_offset = static_cast<std::int64_t>(out.size());
  page.clear();
  append_levels(pieces, column, rows, present != rows, page);
  if (has_codes) {
    const auto width = static_cast<unsigned>(std::bit_width((coded.values.size() - 1) | 1));
    page += static_cast<char>(width);
    append_runs(coded.codes, width, page);
  } else {
    append_plain(coded.values, chunk.type, page);
  }
  append_page({.type = PageType::Data,
               .data = {{static_cast<std::int32_t>(rows),
                         has_codes ? Encoding::RleDictionary : Encoding::Plain}}},
              page, chunk, out);
}

}  // namespace

SchemaElement element_for(const Field& field) {
  SchemaElement element{
      .name = field.name, .type = physical_for(field), .repetition = Repetition::Optional};
  const TimeType nanos{field.type == Type::Instant, {.nanos = Empty()}};
  const auto annotate = [&element](const LogicalType& logical,
                                   std::optional<Converted> converted = {}) {
    element.logical = logical;
    element.converted = converted;
  };
  switch (field.type) {
    case Type::Null: annotate({.null = Empty()}); break;
    case Type::Text: annotate({.string = Empty()}, Converted::Utf8); break;
    case Type::Date: annotate({.date = Empty()}, Converted::Date); break;
    case Type::Time: annotate({.time = nanos}); break;
    case Type::Timestamp:
    case Type::Instant: annotate({.timestamp = nanos}); break;
    default:
      if (field.type == Type::Int64 && field.bits < 32) {
        annotate({.integer = IntType{static_cast<std::int8_t>(field.bits)}},
                 field.bits == 8 ? Converted::Int8 : Converted::Int16);
      }
  }
  return element;
}

ColumnMetadata append_column(std::span<const Batch> pieces, std::size_t column, const Field& field,
                             std::string& out) {
  ColumnMetadata chunk;
  chunk.type = physical_for(field);
  chunk.codec = Codec::Zstd;
  for (const Batch& piece : pieces) {
    chunk.values += static_cast<std::int64_t>(piece.rows());
  }
  if (field.type == Type::Text) {
    thread_local Coded<std::string_view> texts;
    code_texts(pieces, column, texts);
    append_pages(pieces, column, field, texts, chunk, out);
  } else {
    thread_local Coded<std::uint64_t> words;
    code_words(pieces, column, words);
    append_pages(pieces, column, field, words, chunk, out);
  }
  return chunk;
}

}  // namespace quern::detail::parquet
