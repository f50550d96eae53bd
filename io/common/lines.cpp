// A block of rows is formatted a column at a time into slots, which stay in the first cache. The
// slots are then joined into lines by copies of a fixed size.

#include "common/lines.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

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

bool is_plain(std::string_view text, const LineStyle& style) {
  bool has_special = false;
  for (const char byte : text) {
    has_special |= style.special[static_cast<unsigned char>(byte)];
  }
  return !has_special && !text.empty() && text.front() != ' ' && text.back() != ' ';
}

void fill_texts(const Column& column, std::size_t first, const LineStyle& style,
                std::span<ValueText> slots) {
  const TextCell* cell = Storage::cells(column) + first;
  const char* const heap = Storage::heap(column).data();
  for (ValueText& slot : slots) {
    const std::string_view text = cell->view(heap);
    if (text.size() > ValueText::longest || !is_plain(text, style)) {
      slot.size = not_in_slot;
    } else {
      if (cell->is_inline()) {
        std::memcpy(slot.bytes.data(), cell->bytes.data(), TextCell::inline_bytes);
        slot.size = static_cast<std::uint8_t>(text.size());
      } else {
        set(slot, text);
      }
      if (style.quotes_all_but_numbers) {
        put_in_quotes(slot);
      }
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
          std::span<ValueText> slots) {
  (column.type() == Type::Text ? fill_texts : fill_values)(column, first, style, slots);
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

class PrintedBlock {
 public:
  PrintedBlock(const Batch& batch, const LineStyle& style)
      : batch_(batch),
        style_(style),
        labels_(style.before.begin(), style.before.end()),
        line_end_(style.line_end),
        capacity_(std::min(slots_in_block / (labels_.size() + 1) + 1, batch.rows())),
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
      fill(batch_[column], first, style_, {slots + column * rows, rows});
    }
    const std::span labels = labels_;
    char* const begin = lines_.data();
    char* end = begin;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < labels.size(); ++column) {
        const ValueText& slot = slots[column * rows + row];
        const std::size_t size = slot.size;
        end = labels[column].write(end);
        if (size != not_in_slot) [[likely]] {
          std::memcpy(end, slot.bytes.data(), slot_copy);
          end += size;
        } else {
          out.append(begin, static_cast<std::size_t>(end - begin));
          end = begin;
          style_.append_text(batch_[column].text(first + row), out);
        }
      }
      end = line_end_.write(end);
    }
    out.append(begin, static_cast<std::size_t>(end - begin));
  }

 private:
  const Batch& batch_;
  const LineStyle& style_;
  std::vector<Label> labels_;
  Label line_end_;
  std::size_t capacity_;  // in rows
  Buffer slots_;
  Buffer lines_;
};

}  // namespace

void LineStyle::add_special(std::string_view bytes) {
  for (const char byte : bytes) {
    special[static_cast<unsigned char>(byte)] = true;
  }
}

void LineStyle::add_special(unsigned char first, unsigned char last) {
  std::fill(special.begin() + first, special.begin() + last + 1, true);
}

void append_lines(const Batch& batch, std::size_t begin, std::size_t end, const LineStyle& style,
                  std::string& out) {
  PrintedBlock block(batch, style);
  for (std::size_t first = begin; first < end; first += block.capacity()) {
    block.append(first, std::min(block.capacity(), end - first), out);
  }
}

}  // namespace quern::detail
