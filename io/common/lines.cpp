// A block of rows is formatted a column at a time into slots, which stay in the first cache. The
// slots are then joined into lines by copies of a fixed size.

#include "common/lines.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>

#include "columns/long_text.h"
#include "columns/storage.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

constexpr std::size_t slots_in_block = 512;
constexpr std::size_t slot_copy = ValueText::longest + 2;  // with quotes
constexpr std::size_t label_copy = 16;
constexpr std::uint8_t not_in_slot = 0xFF;

/// Text that every line repeats.
class Label {
 public:
  explicit Label(std::string_view text) : text_(text) { text.copy(start_.data(), start_.size()); }

  std::size_t size() const { return text_.size(); }

  /// May write `label_copy` bytes.
  char* write(char* out) const {
    if (text_.size() <= label_copy) {
      std::memcpy(out, start_.data(), label_copy);
    } else {
      text_.copy(out, text_.size());
    }
    return out + text_.size();
  }

 private:
  std::string_view text_;
  std::array<char, label_copy> start_ = {};
};

void set(ValueText& slot, std::string_view text) {
  slot.size = static_cast<std::uint8_t>(text.copy(slot.bytes.data(), ValueText::longest));
}

void put_in_quotes(ValueText& slot) {
  std::memmove(slot.bytes.data() + 1, slot.bytes.data(), slot_copy);
  slot.bytes[0] = '"';
  slot.bytes[slot.size + 1U] = '"';
  slot.size += 2;
}

/// Finds the special bytes of a style, 16 at a time.
class SpecialBytes {
 public:
  explicit SpecialBytes(const LineStyle& style)
      : least_(Bytes16{} + style.least_plain), greatest_(Bytes16{} + style.greatest_plain) {
    for (const char byte : style.special) {
      fours_.resize(fours_.size() + (count_ % 4 == 0 ? 1 : 0));
      std::fill(fours_.back().begin() + count_++ % 4, fours_.back().end(),
                Bytes16{} + static_cast<unsigned char>(byte));
    }
  }

  WordPair among(WordPair words) const {
    const auto bytes = std::bit_cast<Bytes16>(words);
    auto found = (bytes < least_) | (bytes > greatest_);
    for (const auto& [a, b, c, d] : fours_) {
      found |= (bytes == a) | (bytes == b) | (bytes == c) | (bytes == d);
    }
    return std::bit_cast<WordPair>(found);
  }

 private:
  using Bytes16 [[gnu::vector_size(16)]] = unsigned char;

  Bytes16 least_;
  Bytes16 greatest_;
  std::vector<std::array<Bytes16, 4>> fours_;
  std::size_t count_ = 0;
};

// `text` is not empty.
bool has_outer_space(std::string_view text) { return text.front() == ' ' || text.back() == ' '; }

void fill_long_text(std::string_view text, const SpecialBytes& special, ValueText& slot) {
  if (text.size() > ValueText::longest || text.empty() || has_outer_space(text) ||
      or_of_pieces(text.size(), [&](auto load) { return special.among(load(text)); }) != 0) {
    slot.size = not_in_slot;
  } else {
    set(slot, text);
  }
}

void fill_texts(const Column& column, std::size_t first, const SpecialBytes& special,
                std::span<ValueText> slots) {
  const TextCell* cell = Storage::cells(column) + first;
  for (ValueText& slot : slots) {
    if (const std::uint32_t size = cell->size; size - 1 < TextCell::inline_bytes) [[likely]] {
      const WordPair found = special.among(std::bit_cast<WordPair>(*cell)) &
                             std::bit_cast<WordPair>(inline_text_masks[size]);
      std::memcpy(slot.bytes.data(), cell->bytes.data(), TextCell::inline_bytes);
      const bool is_plain =
          (found[0] | found[1]) == 0 && !has_outer_space({cell->bytes.data(), size});
      slot.size = is_plain ? static_cast<std::uint8_t>(size) : not_in_slot;
    } else {
      fill_long_text(cell->view(Storage::heap(column).data()), special, slot);
    }
    ++cell;
  }
}

void fill_values(const Column& column, std::size_t first, const LineStyle& style,
                 std::span<ValueText> slots) {
  const Type type = column.type();
  const std::span values(Storage::words(column) + first, slots.size());
  format_values(type, values, slots.data());
  if (!style.quotes_all_but_numbers || type == Type::Int64 || type == Type::Bool) {
    return;
  }
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (type != Type::Float64 || !std::isfinite(std::bit_cast<double>(values[i]))) {
      put_in_quotes(slots[i]);
    }
  }
}

// The column's rows from `first`.
void fill(const Column& column, std::size_t first, const LineStyle& style,
          const SpecialBytes& special, std::span<ValueText> slots) {
  if (column.type() != Type::Text) {
    fill_values(column, first, style, slots);
  } else {
    fill_texts(column, first, special, slots);
    for (ValueText& slot : slots.first(style.quotes_all_but_numbers ? slots.size() : 0)) {
      if (slot.size != not_in_slot) {
        put_in_quotes(slot);
      }
    }
  }
  if (column.may_have_nulls()) {
    ValueText null = {};
    set(null, style.null);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (column.is_null(first + i)) {
        slots[i] = null;
      }
    }
  }
}

// Whole vectors of them, unless they are very wide.
std::size_t rows_in_block(std::size_t columns) {
  const std::size_t rows = slots_in_block / (columns + 1) + 1;
  return rows < 16 ? rows : (rows + 7) / 8 * 8;
}

class PrintedBlock {
 public:
  PrintedBlock(const Batch& batch, const LineStyle& style)
      : batch_(batch),
        style_(style),
        special_(style),
        labels_(style.before.begin(), style.before.end()),
        separator_(separator_of(style.before)),
        line_end_(style.line_end),
        capacity_(std::min(rows_in_block(labels_.size()), batch.rows())),
        slots_(capacity_ * labels_.size() * sizeof(ValueText)) {
    std::size_t longest_line = line_end_.size();
    for (const Label& label : labels_) {
      longest_line += label.size() + slot_copy;
    }
    lines_.resize(capacity_ * longest_line + label_copy);
  }

  std::size_t capacity() const { return capacity_; }

  void append(std::size_t first, std::size_t rows, std::string& out) {
    auto* const slots = slots_.as<ValueText>();
    for (std::size_t column = 0; column < labels_.size(); ++column) {
      fill(batch_[column], first, style_, special_, {slots + column * rows, rows});
    }
    if (separator_) {
      join(first, rows, out, [separator = *separator_](std::size_t, char* end) {
        *end = separator;
        return end + 1;
      });
    } else {
      join(first, rows, out, [labels = labels_.data()](std::size_t column, char* end) {
        return labels[column].write(end);
      });
    }
  }

 private:
  // The one byte that stands before all values but the first, if there is such.
  static std::optional<char> separator_of(std::span<const std::string> before) {
    const bool is_same = before.size() > 1 && before[1].size() == 1 &&
                         std::ranges::count(before.subspan(1), before[1]) == std::ssize(before) - 1;
    return is_same ? std::optional(before[1][0]) : std::nullopt;
  }

  template <class WriteLabel>
  void join(std::size_t first, std::size_t rows, std::string& out, WriteLabel write_label) {
    const std::size_t columns = labels_.size();
    const ValueText* const slots = slots_.as<ValueText>();
    char* const begin = lines_.data();
    char* end = begin;
    for (std::size_t row = 0; row < rows; ++row) {
      const ValueText* slot = slots + row;
      end = columns != 0 ? labels_[0].write(end) : end;
      for (std::size_t column = 0; column < columns; slot += rows) {
        if (const std::size_t size = slot->size; size != not_in_slot) [[likely]] {
          std::memcpy(end, slot->bytes.data(), slot_copy);
          end += size;
        } else {
          out.append(begin, static_cast<std::size_t>(end - begin));
          end = begin;
          style_.append_text(batch_[column].text(first + row), out);
        }
        if (++column == columns) {
          break;
        }
        end = write_label(column, end);
      }
      end = line_end_.write(end);
    }
    out.append(begin, static_cast<std::size_t>(end - begin));
  }

  const Batch& batch_;
  const LineStyle& style_;
  SpecialBytes special_;
  std::vector<Label> labels_;
  std::optional<char> separator_;
  Label line_end_;
  std::size_t capacity_;  // in rows
  Buffer slots_;
  Buffer lines_;
};

}  // namespace

void append_lines(const Batch& batch, std::size_t begin, std::size_t end, const LineStyle& style,
                  std::string& out) {
  PrintedBlock block(batch, style);
  for (std::size_t first = begin; first < end; first += block.capacity()) {
    block.append(first, std::min(block.capacity(), end - first), out);
  }
}

}  // namespace quern::detail
