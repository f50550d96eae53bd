#include "formats/csv/block.h"

#include <algorithm>

#include "formats/csv/machine.h"

namespace quern::detail {

void IndexedBlock::load(const Text& text, std::uint64_t offset, std::size_t count, bool is_last,
                        const Dialect& dialect) {
  dialect_ = dialect;
  offset_ = offset;
  has_marked_rows = false;
  bytes_.resize(0);
  bytes_.append_zeros(index_padding);
  bytes_.resize(index_padding + count);
  char* const start = bytes_.data() + index_padding;
  text.read(offset, start, count);
  if (is_last && count != 0 && start[count - 1] != '\n') {
    bytes_.append("\n", 1);
    ++count;
  }
  bytes_.append("\n", 1);
  bytes_.append_zeros(index_padding);
  build_index({this->text(), count}, dialect, index_);
}

Line IndexedBlock::line_at(std::uint32_t first) const {
  for (std::uint32_t field = first; field < index_.fields; ++field) {
    if (text()[index_.bounds()[field + 1]] != dialect_.delimiter) {
      return {first, field + 1 - first};
    }
  }
  return {first, 0};
}

std::string_view IndexedBlock::raw(Line line) const {
  const char* begin = text() + begin_of(line.first);
  const char* end = text() + index_.bounds()[line.first + line.fields];
  return {begin, end > begin && *end == '\n' && end[-1] == '\r' ? end - 1 : end};
}

std::vector<std::string> IndexedBlock::values(Line line) const {
  std::vector<std::string> values;
  values.reserve(line.fields);
  std::string scratch;
  for (std::uint32_t field = 0; field < line.fields; ++field) {
    values.emplace_back(decode_field(raw(line, field), dialect_, scratch).text);
  }
  return values;
}

bool IndexedBlock::is_bare(Line line) const {
  return std::ranges::all_of(raw(line),
                             [this](char c) { return c == dialect_.delimiter || c == ' '; });
}

bool IndexedBlock::is_null_row(std::uint32_t first) const {
  if (!dialect_.skips_filler || raw(Line{first, 1}) != null_row_mark) {
    return false;
  }
  return raw(line_at(first)).find_first_not_of(dialect_.delimiter, null_row_mark.size()) ==
         std::string_view::npos;
}

bool IndexedBlock::is_spoiled(Line line) const {
  const auto next = std::ranges::lower_bound(index_.spoiled, begin_of(line.first));
  return next != index_.spoiled.end() && *next < index_.bounds()[line.first + line.fields];
}

}  // namespace quern::detail
