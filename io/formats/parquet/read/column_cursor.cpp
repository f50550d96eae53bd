#include "formats/parquet/read/column_cursor.h"

#include <libdeflate.h>

#include <algorithm>
#include <numeric>

#include "columns/storage.h"
#include "formats/parquet/kernels.h"
#include "formats/parquet/read/codecs.h"
#include "formats/parquet/read/values.h"

namespace quern::detail::parquet {
namespace {

std::size_t size_from(std::int32_t claimed) {
  return claimed >= 0 ? static_cast<std::size_t>(claimed)
                      : throw damaged("a page has a negative size");
}

// Nothing for a page that is not of data.
std::optional<std::size_t> rows_in(const PageHeader& header) {
  if (header.type == PageType::Data && header.data) {
    return size_from(header.data->values);
  }
  if (header.type == PageType::DataV2 && header.data_v2) {
    return size_from(header.data_v2->values);
  }
  if (header.type == PageType::Index ||
      (header.type == PageType::Dictionary && header.dictionary)) {
    return std::nullopt;
  }
  throw damaged("a page is of no known kind");
}

char with_bits_reversed(char byte) {
  unsigned reversed = 0;
  for (unsigned bit = 0; bit < 8; ++bit) {
    reversed |= (static_cast<unsigned char>(byte) >> bit & 1U) << (7 - bit);
  }
  return static_cast<char>(reversed);
}

// Moves the first values to the rows whose levels are 1. The others get `filler`.
template <class T>
void spread(T* values, std::size_t present, RowSpan levels, T filler) {
  for (std::size_t row = levels.size(); row > present;) {
    --row;
    present -= levels[row];
    values[row] = levels[row] != 0 ? values[present] : filler;
  }
}

Column look_up(const PageDictionary& dictionary, RowSpan codes, bool has_nulls) {
  return take(has_nulls ? *dictionary.with_null() : dictionary.values(), codes);
}

void add_faults(const PageDictionary& dictionary, RowSpan codes, Faults& faults) {
  for (std::uint32_t row = 0; !dictionary.faults.empty() && row < codes.size(); ++row) {
    if (const auto found = dictionary.faults.find(codes[row]); found != dictionary.faults.end()) {
      faults.emplace_back(found->second).row = row;
    }
  }
}

}  // namespace

ColumnPtr PageStretch::convert(RowSpan rows, Faults& found) const {
  if (values) {
    for (const Fault& fault : faults) {
      if (const auto at = std::ranges::lower_bound(rows, fault.row);
          at != rows.end() && *at == fault.row) {
        found.emplace_back(fault).row = static_cast<std::uint32_t>(at - rows.begin());
      }
    }
    return rows.size() == values->size() ? values : share(take(*values, rows));
  }
  RowList some(rows.size() == codes.size() ? 0 : rows.size());
  std::ranges::transform(rows.first(some.size()), some.begin(),
                         [this](std::uint32_t row) { return codes[row]; });
  const RowSpan wanted = rows.size() == codes.size() ? codes : some;
  add_faults(*dictionary, wanted, found);
  return share(look_up(*dictionary, wanted, has_null_codes));
}

ColumnCursor::ColumnCursor(const Text& file, std::uint64_t limit, const ColumnMetadata& chunk,
                           const ValueType& type)
    : file_(&file), chunk_(&chunk), type_(&type) {
  // Old writers left the header of the dictionary out of the size.
  constexpr std::uint64_t slack = 100;
  const std::int64_t dictionary = chunk.dictionary_offset.value_or(0);
  offset_ = static_cast<std::uint64_t>(dictionary > 0 ? std::min(dictionary, chunk.data_offset)
                                                      : chunk.data_offset);
  const auto size = static_cast<std::uint64_t>(chunk.stored_bytes);
  if (offset_ < magic.size() || offset_ > limit || size > limit - offset_) {
    throw damaged("a column lies outside it");
  }
  end_ = std::min(offset_ + size + slack, limit);
}

PageHeader ColumnCursor::next_header() {
  constexpr std::size_t longest = 16 << 20;
  for (std::size_t wanted = 256;; wanted *= 16) {
    const std::string bytes =
        file_->substr(offset_, std::min<std::uint64_t>(wanted, end_ - offset_));
    if (PageHeader header; const std::size_t size = from_thrift(bytes, header)) {
      offset_ += size;
      if (size_from(header.stored_bytes) > end_ - offset_) {
        throw damaged("a page lies outside its column");
      }
      return header;
    }
    if (bytes.size() < wanted || wanted >= longest) {
      throw damaged("a page's header cannot be read");
    }
  }
}

// The levels of a page of version 2 come first, and are not compressed.
std::string_view ColumnCursor::load(const PageHeader& header, Scratch& scratch) {
  const std::optional<DataHeaderV2> v2 =
      header.type == PageType::DataV2 ? header.data_v2 : std::nullopt;
  const std::size_t levels = v2 ? size_from(v2->level_bytes) + size_from(v2->repetition_bytes) : 0;
  const bool is_compressed =
      chunk_->codec != Codec::None && (!v2 || v2->is_compressed.value_or(true));
  const std::size_t size = size_from(header.stored_bytes);
  page_ = std::make_shared<Buffer>();
  Buffer& stored = is_compressed ? scratch.stored : *page_;
  stored.resize(0);
  stored.reserve(size + page_padding);
  stored.resize(size);
  file_->read(std::exchange(offset_, offset_ + size), stored.data(), size);
  bytes_read_ += size;
  if (header.checksum &&
      libdeflate_crc32(0, stored.data(), size) != static_cast<std::uint32_t>(*header.checksum)) {
    throw damaged("a page does not match its checksum");
  }
  if (levels > std::min(size, size_from(header.plain_bytes))) {
    throw damaged("a page's levels lie outside it");
  }
  if (is_compressed) {
    page_->append(stored.data(), levels);
    decompress(chunk_->codec, {stored.data() + levels, size - levels},
               size_from(header.plain_bytes) - levels, *page_);
  }
  page_->append_zeros(page_padding);
  return {page_->data(), page_->size() - page_padding};
}

void ColumnCursor::load_dictionary(const PageHeader& header, std::size_t count, Scratch& scratch) {
  const std::string_view bytes = load(header, scratch);
  const std::size_t least_bits =
      type_->physical == Physical::Boolean ? 1 : 8 * (type_->width != 0 ? type_->width : 4);
  if (dictionary_ || row_ != 0 || count > 8 * bytes.size() / least_bits) {
    throw damaged("a dictionary has fewer values than it says, or comes too late");
  }
  Faults faults;
  const RawValues raw =
      PageValues(bytes, Encoding::Plain, type_->physical, type_->width).read(count, scratch);
  const auto dictionary = std::make_shared<PageDictionary>(to_column(*type_, raw, faults));
  for (Fault& fault : faults) {
    dictionary->faults.emplace(fault.row, std::move(fault));
  }
  for (std::size_t code = 0; raw.texts != nullptr && code < count; ++code) {
    dictionary->longest_text = std::max(dictionary->longest_text, raw[code].size());
  }
  dictionary_ = dictionary;
}

void ColumnCursor::load_data(const PageHeader& header, Scratch& scratch) {
  std::string_view bytes = load(header, scratch);
  Encoding encoding{};
  if (header.type == PageType::DataV2 && header.data_v2) {
    encoding = header.data_v2->encoding;
    take_bytes(bytes, size_from(header.data_v2->repetition_bytes));
    levels_ = RunReader(take_bytes(bytes, size_from(header.data_v2->level_bytes)), 1);
  } else if (header.data) {
    encoding = header.data->encoding;
    if (type_->is_optional && header.data->level_encoding == Encoding::BitPacked) {
      const std::string_view bits = take_bytes(bytes, (left_ + 7) / 8);
      std::ranges::transform(bits, page_->data(), with_bits_reversed);
      levels_ = RunReader::of_bits(bits);
    } else if (type_->is_optional) {
      levels_ = RunReader(take_counted(bytes), 1);
    }
  }
  codes_.reset();
  if (encoding != Encoding::RleDictionary && encoding != Encoding::PlainDictionary) {
    values_ = PageValues(bytes, encoding, type_->physical, type_->width);
  } else if (dictionary_) {
    const unsigned width = bytes.empty() ? 0 : static_cast<unsigned char>(take_bytes(bytes, 1)[0]);
    codes_.emplace(bytes, width);
  } else {
    throw damaged("a page has codes, but its column has no dictionary");
  }
}

void ColumnCursor::seek(std::uint64_t row, Scratch& scratch) {
  if (row >= row_ + left_) {
    row_ += std::exchange(left_, 0);
  }
  while (left_ == 0) {
    const PageHeader header = next_header();
    const std::size_t rows = rows_in(header).value_or(0);
    if (rows > static_cast<std::uint64_t>(chunk_->values) - row_) {
      throw damaged("a column has more values than its row group has rows");
    }
    if (header.type == PageType::Dictionary && header.dictionary) {
      load_dictionary(header, size_from(header.dictionary->values), scratch);
    } else if (row >= row_ + rows) {
      row_ += rows;
      offset_ += size_from(header.stored_bytes);
    } else {
      left_ = rows;
      load_data(header, scratch);
    }
  }
  while (row_ < row) {
    const std::size_t present =
        read_levels(std::min<std::uint64_t>(row - row_, batch_rows), scratch);
    if (codes_) {
      scratch.levels.resize(present);
      codes_->read(scratch.levels);
    } else {
      values_.read(present, scratch);
    }
  }
}

std::size_t ColumnCursor::read_levels(std::size_t count, Scratch& scratch) {
  row_ += count;
  left_ -= count;
  if (!type_->is_optional || levels_.skip_repeats(1, count)) {
    return count;
  }
  scratch.levels.resize(count);
  levels_.read(scratch.levels);
  if (greatest_code(scratch.levels) > 1) {
    throw damaged("a flat column has the levels of a nested one");
  }
  return std::reduce(scratch.levels.begin(), scratch.levels.end());
}

void ColumnCursor::read_codes(std::size_t count, PageStretch& out, Scratch& scratch) {
  const std::size_t present = read_levels(count, scratch);
  const auto null_code = static_cast<std::uint32_t>(dictionary_->values().size());
  out.codes.resize(out.codes.size() + count);
  const std::span codes = std::span(out.codes).last(count).first(present);
  codes_->read(codes);
  if (present != 0 && greatest_code(codes) >= null_code) {
    throw damaged("a page has a code that its dictionary lacks");
  }
  if (present != count) {
    spread(codes.data(), present, scratch.levels, null_code);
    out.has_null_codes = true;
  }
}

Column ColumnCursor::read_values(std::size_t count, Faults& faults, Scratch& scratch) {
  const std::size_t present = read_levels(count, scratch);
  Column values = to_column(*type_, values_.read(present, scratch), faults);
  if (present == count) {
    return values;
  }
  RowList sources = all_rows(count);
  spread(sources.data(), present, scratch.levels, static_cast<std::uint32_t>(present));
  RowList rows(faults.empty() ? 0 : present + 1);
  for (std::uint32_t row = 0; !faults.empty() && row < count; ++row) {
    rows[sources[row]] = row;
  }
  for (Fault& fault : faults) {
    fault.row = rows[fault.row];
  }
  values.append_null();
  return take(values, sources);
}

void ColumnCursor::read(std::size_t count, PageStretch& out, Scratch& scratch) {
  out.codes.clear();
  out.faults.clear();
  out.has_null_codes = false;
  std::optional<Column> values;
  const auto add = [&](Column more, Faults& faults) {
    for (Fault& fault : faults) {
      out.faults.emplace_back(std::move(fault)).row +=
          static_cast<std::uint32_t>(values ? values->size() : 0);
    }
    values ? values->append(more, 0, more.size()) : void(values = std::move(more));
  };
  // A column may go from codes to plain values, and back.
  const auto add_coded = [&] {
    if (Faults faults; !out.codes.empty()) {
      add_faults(*dictionary_, out.codes, faults);
      add(look_up(*dictionary_, out.codes, out.has_null_codes), faults);
      out.codes.clear();
    }
  };
  for (const std::uint64_t end = row_ + count; row_ < end;) {
    seek(row_, scratch);
    const std::size_t some = std::min<std::uint64_t>(left_, end - row_);
    if (Faults faults; codes_) {
      read_codes(some, out, scratch);
    } else {
      add_coded();
      add(read_values(some, faults, scratch), faults);
    }
  }
  if (values) {
    add_coded();
  }
  out.dictionary = values ? nullptr : dictionary_;
  out.values = values ? share(std::move(*values)) : nullptr;
}

}  // namespace quern::detail::parquet
