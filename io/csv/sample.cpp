#include "csv/sample.h"

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "csv/row_starts.h"
#include "csv/rows.h"
#include "kernels/parse_value.h"
#include "runtime/text_source.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t places = 32;
constexpr std::uint64_t place_bytes = 8 << 10;

std::vector<Split> sampled_splits(std::uint64_t size) {
  if (size <= places * place_bytes) {
    return {{0, size}};
  }
  std::vector<Split> splits;
  const std::uint64_t stride = (size - place_bytes) / (places - 1);
  for (std::uint64_t place = 0; place < places; ++place) {
    const std::uint64_t begin = place + 1 < places ? place * stride : size - place_bytes;
    splits.push_back({begin, begin + place_bytes});
  }
  return splits;
}

// Such a column is text whatever it holds: 0700, 600000, NA and TRUE are all tickers.
bool is_named_like_symbol(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  constexpr auto names = std::to_array<std::string_view>(
      {"sym", "tscode", "stockcode", "secid", "securityid", "cusip", "sedol", "isin", "ric"});
  return letters.ends_with("symbol") || letters.ends_with("ticker") ||
         std::ranges::find(names, letters) != names.end();
}

class Sampler final : public RowHandler {
 public:
  Sampler(const FileSet& files, const std::vector<std::string>& names)
      : files_(files), names_(names) {
    for (const std::string& name : names) {
      columns_.push_back({name, is_named_like_symbol(name) ? Type::Text : Type::Null});
    }
  }

  // `part` lies in `text`, which is that file or its head.
  void read(const Text& text, const FilePart& part) {
    layout_ = &files_.layout(part.file);
    if (part.begin >= text.size()) {
      return;
    }
    fields_ = match_names(names_, layout_->names);
    const std::uint64_t data_begin = layout_->preamble.size();
    const std::uint64_t begin =
        part.begin <= data_begin
            ? data_begin
            : find_row_start(text, layout_->dialect, guess_state(text, *layout_, part.begin),
                             part.begin, std::min(part.end, text.size()));
    try {
      read_rows(text, *layout_, begin, std::max(part.end, data_begin + 1), 0, *this);
    } catch (const InputError&) {
      return;  // Only the job can tell whether it is the first bad row, or a wrong guess.
    }
  }

  const std::vector<ColumnFormat>& columns() const { return columns_; }

  void on_rows(const Block& block, RowSpan firsts) override {
    std::string scratch;
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      const std::optional<std::uint32_t> field = fields_[column];
      Type& type = columns_[column].type;
      for (std::size_t row = 0; field && row < firsts.size() && type != Type::Text; ++row) {
        const Decoded value =
            decode_field(block.raw(Line{firsts[row] + *field, 1}), layout_->dialect, scratch);
        type = widest(type, type_of(trim_spaces(value.text)));
      }
    }
  }

  void on_bad_row(std::uint64_t /*position*/, const Fault& /*fault*/,
                  std::string_view /*row*/) override {}

 private:
  Type type_of(std::string_view text) const {
    const auto moment = files_.options().midnight_is_date ? parse_moment(text) : std::nullopt;
    return moment && moment->is_midnight() ? Type::Date : type_of_value(text);
  }

  const FileSet& files_;
  const std::vector<std::string>& names_;
  std::vector<ColumnFormat> columns_;
  const Layout* layout_ = nullptr;                    // of the file being read
  std::vector<std::optional<std::uint32_t>> fields_;  // of each column in that file
};

// A pipe is looked into further, as a wrong type cannot be mended unless all of it was kept.
void sample_heads(const FileSet& files, Sampler& sampler) {
  constexpr std::size_t pipe_bytes = 8 << 20;
  const std::size_t count = files.files().size();
  const std::size_t sampled = std::min<std::size_t>(count, places);
  for (std::size_t file = 0; file < count; ++file) {
    const bool is_pipe = !files.files()[file].is_regular;
    if (is_pipe || file * sampled % count < sampled) {
      const MemoryText head =
          files.open_head(file, is_pipe ? pipe_bytes : places * place_bytes / sampled);
      for (const Split& split : sampled_splits(head.size())) {
        sampler.read(head, {file, split.begin, split.end});
      }
    }
  }
}

void declare_types(std::vector<ColumnFormat>& columns, const std::map<std::string, Type>& types) {
  Schema schema;
  const auto others = types.find("*");
  for (ColumnFormat& column : columns) {
    schema.push_back({column.name});
    if (others != types.end()) {
      column = {column.name, others->second, true};
    }
  }
  for (const auto& [name, type] : types) {
    if (name != "*") {
      ColumnFormat& column = columns[field_index(schema, name)];
      column = {column.name, type, true};
    }
  }
}

}  // namespace

std::vector<ColumnFormat> infer_formats(const FileSet& files,
                                        const std::vector<std::string>& names) {
  Sampler sampler(files, names);
  if (files.is_streamed()) {
    sample_heads(files, sampler);
  } else {
    for (const Split& split : sampled_splits(files.size())) {
      for (const FilePart& part : files.parts(split)) {
        sampler.read(files.open(part.file), part);
      }
    }
  }
  std::vector<ColumnFormat> columns = sampler.columns();
  declare_types(columns, files.options().types);
  return columns;
}

}  // namespace quern::detail
