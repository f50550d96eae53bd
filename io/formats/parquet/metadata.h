#pragma once

// What quern needs of Parquet's footer and page headers. A file is "PAR1", then the pages of each
// column of each row group, then the FileMetadata, its size in 4 bytes, and "PAR1".
//
// `fields` gives each member its number in Thrift. One that is not optional must be there.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quern/error.h"

namespace quern::detail::parquet {

constexpr std::string_view magic = "PAR1";

enum class Physical : std::int32_t {
  Boolean,
  Int32,
  Int64,
  Int96,
  Float,
  Double,
  Bytes,
  FixedBytes
};
enum class Repetition : std::int32_t { Required, Optional, Repeated };
enum class Codec : std::int32_t { None, Snappy, Gzip, Lzo, Brotli, Lz4, Zstd, Lz4Raw };
enum class PageType : std::int32_t { Data, Index, Dictionary, DataV2 };

enum class Encoding : std::int32_t {
  Plain = 0,
  PlainDictionary = 2,
  Rle = 3,
  BitPacked = 4,
  DeltaIntegers = 5,
  DeltaLengths = 6,
  DeltaBytes = 7,
  RleDictionary = 8,
  ByteStreamSplit = 9,
};

/// What files said before there was LogicalType.
enum class Converted : std::int32_t {
  Utf8 = 0,
  Decimal = 5,
  Date = 6,
  TimeMillis = 7,
  TimeMicros = 8,
  TimestampMillis = 9,
  TimestampMicros = 10,
  Uint8 = 11,
  Uint16 = 12,
  Uint32 = 13,
  Uint64 = 14,
  Int8 = 15,
  Int16 = 16,
  Int32 = 17,
  Int64 = 18,
  Interval = 21,
};

/// A field that other readers need, and ours skips.
template <class T>
struct Unread {
  T value = {};
};

struct Empty {
  void fields(auto /*each*/) {}
};
using Flag = std::optional<Empty>;

struct TimeUnit {
  Flag millis = {}, micros = {}, nanos = {};
  void fields(auto each) { each(1, millis), each(2, micros), each(3, nanos); }
};

struct TimeType {
  bool is_utc = false;
  TimeUnit unit = {};
  void fields(auto each) { each(1, is_utc), each(2, unit); }
};

struct DecimalType {
  std::int32_t scale = 0;
  void fields(auto each) { each(1, scale); }
};

struct IntType {
  std::int8_t bits = 0;
  bool is_signed = true;
  void fields(auto each) { each(1, bits), each(2, is_signed); }
};

struct LogicalType {
  Flag string = {}, date = {}, null = {}, uuid = {}, half = {};
  std::optional<DecimalType> decimal = {};
  std::optional<TimeType> time = {}, timestamp = {};
  std::optional<IntType> integer = {};

  void fields(auto each) {
    each(1, string), each(5, decimal), each(6, date), each(7, time), each(8, timestamp);
    each(10, integer), each(11, null), each(14, uuid), each(15, half);
  }
};

struct SchemaElement {
  std::string name;
  std::optional<Physical> type = {};
  std::optional<std::int32_t> length = {}, children = {}, scale = {};
  std::optional<Repetition> repetition = {};
  std::optional<Converted> converted = {};
  std::optional<LogicalType> logical = {};

  void fields(auto each) {
    each(1, type), each(2, length), each(3, repetition), each(4, name), each(5, children);
    each(6, converted), each(7, scale), each(10, logical);
  }
};

struct Statistics {
  /// The old ones go by signed bytes, whatever the type.
  std::optional<std::string> old_max, old_min, max, min;
  std::optional<std::int64_t> nulls;

  void fields(auto each) {
    each(1, old_max), each(2, old_min), each(3, nulls), each(5, max), each(6, min);
  }
};

struct ColumnMetadata {
  Physical type = {};
  Unread<std::vector<Encoding>> encodings;
  Unread<std::vector<std::string>> path;
  Codec codec = {};
  std::int64_t values = 0, plain_bytes = 0, stored_bytes = 0, data_offset = 0;
  std::optional<std::int64_t> dictionary_offset;
  std::optional<Statistics> statistics;

  void fields(auto each) {
    each(1, type), each(2, encodings), each(3, path), each(4, codec), each(5, values);
    each(6, plain_bytes), each(7, stored_bytes), each(9, data_offset);
    each(11, dictionary_offset), each(12, statistics);
  }
};

struct ColumnChunk {
  std::optional<std::string> other_file;
  Unread<std::int64_t> offset;
  ColumnMetadata metadata;
  Flag encryption;

  void fields(auto each) {
    each(1, other_file), each(2, offset), each(3, metadata), each(8, encryption);
  }
};

struct RowGroup {
  std::vector<ColumnChunk> columns;
  std::int64_t plain_bytes = 0, rows = 0;
  void fields(auto each) { each(1, columns), each(2, plain_bytes), each(3, rows); }
};

struct KeyValue {
  std::string key;
  std::optional<std::string> value;
  void fields(auto each) { each(1, key), each(2, value); }
};

struct ColumnOrder {
  Flag by_type;
  void fields(auto each) { each(1, by_type); }
};

struct FileMetadata {
  std::int32_t version = 0;
  /// A tree, depth first.
  std::vector<SchemaElement> schema;
  std::int64_t rows = 0;
  std::vector<RowGroup> groups;
  std::optional<std::vector<KeyValue>> notes;
  std::optional<std::string> writer;
  std::optional<std::vector<ColumnOrder>> orders;

  void fields(auto each) {
    each(1, version), each(2, schema), each(3, rows), each(4, groups), each(5, notes);
    each(6, writer), each(7, orders);
  }
};

struct DataHeader {
  std::int32_t values = 0;
  Encoding encoding = {}, level_encoding = Encoding::Rle, repetition_encoding = Encoding::Rle;

  void fields(auto each) {
    each(1, values), each(2, encoding), each(3, level_encoding), each(4, repetition_encoding);
  }
};

struct DictionaryHeader {
  std::int32_t values = 0;
  Encoding encoding = {};
  void fields(auto each) { each(1, values), each(2, encoding); }
};

struct DataHeaderV2 {
  std::int32_t values = 0, level_bytes = 0, repetition_bytes = 0;
  Encoding encoding = {};
  std::optional<bool> is_compressed;

  void fields(auto each) {
    each(1, values), each(4, encoding), each(5, level_bytes), each(6, repetition_bytes);
    each(7, is_compressed);
  }
};

struct PageHeader {
  PageType type = {};
  std::int32_t plain_bytes = 0, stored_bytes = 0;
  std::optional<std::int32_t> checksum = {};
  std::optional<DataHeader> data = {};
  std::optional<DictionaryHeader> dictionary = {};
  std::optional<DataHeaderV2> data_v2 = {};

  void fields(auto each) {
    each(1, type), each(2, plain_bytes), each(3, stored_bytes), each(4, checksum), each(5, data);
    each(7, dictionary), each(8, data_v2);
  }
};

/// Fills a FileMetadata or a PageHeader from the start of `bytes`, and returns how many it
/// took; 0 if they hold none. Its memory grows only with what it has really read.
template <class Struct>
std::size_t from_thrift(std::string_view bytes, Struct& out);

template <class Struct>
std::string to_thrift(Struct value);

inline Error damaged(std::string_view how) {
  return Error("the Parquet file is damaged: " + std::string(how));
}

}  // namespace quern::detail::parquet
