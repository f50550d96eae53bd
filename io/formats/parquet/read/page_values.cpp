#include "formats/parquet/read/page_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "columns/long_text.h"
#include "formats/parquet/kernels.h"

namespace quern::detail::parquet {
namespace {

bool can_encode(Encoding encoding, Physical type) {
  const bool is_integer = type == Physical::Int32 || type == Physical::Int64;
  switch (encoding) {
    case Encoding::Plain: return true;
    case Encoding::Rle: return type == Physical::Boolean;
    case Encoding::DeltaIntegers: return is_integer;
    case Encoding::DeltaLengths: return type == Physical::Bytes;
    case Encoding::DeltaBytes: return type == Physical::Bytes || type == Physical::FixedBytes;
    case Encoding::ByteStreamSplit: return type != Physical::Bytes && type != Physical::Boolean;
    default: return false;
  }
}

}  // namespace

std::string_view take_counted(std::string_view& bytes) {
  return take_bytes(bytes, bits_at<std::uint32_t>(take_bytes(bytes, 4).data()));
}

PageValues::PageValues(std::string_view bytes, Encoding encoding, Physical type, std::size_t width)
    : rest_(bytes), encoding_(encoding), type_(type), width_(width) {
  if (!can_encode(encoding, type)) {
    throw Error(fmt::format("a page has the encoding {}, which quern does not know for its type",
                            static_cast<int>(encoding)),
                "the file is damaged, or of a newer kind of Parquet");
  }
  if (type == Physical::Boolean && !bytes.empty()) {
    booleans_ =
        encoding == Encoding::Rle ? RunReader(take_counted(bytes), 1) : RunReader::of_bits(bytes);
  } else if (encoding == Encoding::ByteStreamSplit) {
    stride_ = bytes.size() / width;
    rest_ = bytes.substr(0, bytes.size() % width == 0 ? stride_ : 0);
  } else if (encoding != Encoding::Plain) {
    if (encoding == Encoding::DeltaBytes) {
      prefixes_ = DeltaReader(rest_);
      rest_ = prefixes_.bytes_after();
    }
    integers_ = DeltaReader(rest_);
    rest_ = encoding == Encoding::DeltaIntegers ? "" : integers_.bytes_after();
  }
}

RawValues PageValues::read(std::size_t count, Scratch& scratch) {
  if (type_ == Physical::Boolean) {
    scratch.bytes.resize(count * sizeof(std::uint32_t));
    booleans_.read({scratch.bytes.as<std::uint32_t>(), count});
    return {count, scratch.bytes.data(), sizeof(std::uint32_t)};
  }
  switch (encoding_) {
    case Encoding::Plain: return read_plain(count, scratch);
    case Encoding::DeltaIntegers: return read_differences(count, scratch);
    case Encoding::ByteStreamSplit: return read_streams(count, scratch);
    default: return read_by_lengths(count, scratch);
  }
}

RawValues PageValues::read_plain(std::size_t count, Scratch& scratch) {
  if (width_ != 0) {
    return {count, take_bytes(rest_, count * width_).data(), width_};
  }
  scratch.texts.resize(count);
  std::string_view rest = rest_;
  for (std::string_view& text : scratch.texts) {
    text = take_counted(rest);
  }
  rest_ = rest;
  return {.count = count, .texts = scratch.texts.data()};
}

RawValues PageValues::read_differences(std::size_t count, Scratch& scratch) {
  scratch.bytes.resize(count * sizeof(std::int64_t));
  auto* wide = scratch.bytes.as<std::int64_t>();
  integers_.read({wide, count});
  for (std::size_t i = 0; width_ == sizeof(std::int32_t) && i < count; ++i) {
    scratch.bytes.as<std::int32_t>()[i] = static_cast<std::int32_t>(wide[i]);
  }
  return {count, scratch.bytes.data(), width_};
}

RawValues PageValues::read_streams(std::size_t count, Scratch& scratch) {
  const char* firsts = take_bytes(rest_, count).data();
  scratch.bytes.resize(count * width_ + page_padding);
  char* out = scratch.bytes.data();
  for (std::size_t byte = 0, width = width_; count != 0 && byte < width; ++byte) {
    const char* stream = firsts + byte * stride_;
    for (std::size_t i = 0; i < count; ++i) {
      out[i * width + byte] = stream[i];
    }
  }
  return {count, out, width_};
}

RawValues PageValues::read_by_lengths(std::size_t count, Scratch& scratch) {
  scratch.lengths.resize(count);
  scratch.texts.resize(count);
  integers_.read(scratch.lengths);
  for (std::size_t i = 0; i < count; ++i) {
    scratch.texts[i] = take_bytes(rest_, static_cast<std::uint32_t>(scratch.lengths[i]));
  }
  if (encoding_ == Encoding::DeltaBytes) {
    add_prefixes(scratch);
  }
  return {.count = count, .texts = scratch.texts.data()};
}

// Each text begins with some bytes of the one before.
void PageValues::add_prefixes(Scratch& scratch) {
  std::vector<std::string_view>& texts = scratch.texts;
  scratch.prefixes.resize(texts.size());
  prefixes_.read(scratch.prefixes);
  scratch.bytes.resize(0);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto prefix = static_cast<std::uint32_t>(scratch.prefixes[i]);
    if (prefix > last_text_.size() || (width_ != 0 && prefix + texts[i].size() != width_)) {
      throw damaged("a text in a page has no possible length");
    }
    last_text_.resize(prefix);
    last_text_ += texts[i];
    scratch.bytes.append(last_text_.data(), last_text_.size());
    scratch.lengths[i] = static_cast<std::int64_t>(last_text_.size());
  }
  scratch.bytes.append_zeros(page_padding);
  std::string_view all(scratch.bytes.data(), scratch.bytes.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i] = take_bytes(all, static_cast<std::size_t>(scratch.lengths[i]));
  }
}

}  // namespace quern::detail::parquet
