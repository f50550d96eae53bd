#include "csv/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "columns/names.h"
#include "csv/row_starts.h"
#include "csv/rows.h"
#include "csv/sniff.h"
#include "kernels/parse_value.h"
#include "runtime/guessing_source.h"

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
  void read(const FileSet& files, const FilePart& part) {
    const FileText text(files.files()[part.file]);
    layout_ = &files.layout(part.file, text);
    const std::uint64_t data_begin = layout_->preamble.size();
    if (layout_->names.empty()) {
      return;
    }
    // A file with no rows gives its columns only to an input that has no others.
    if (data_begin == text.size()) {
      header_only_ = header_only_ != nullptr ? header_only_ : layout_;
      return;
    }
    add_columns(*layout_);
    const std::uint64_t begin =
        part.begin <= data_begin
            ? data_begin
            : find_row_start(text, layout_->dialect, guess_state(text, *layout_, part.begin),
                             part.begin, part.end);
    try {
      read_rows(text, *layout_, begin, std::max(part.end, data_begin + 1), text.size(), *this);
    } catch (const InputError&) {
      return;  // Only the job can tell whether it is the first bad row, or a wrong guess.
    }
  }

  Sample finish() {
    if (names_.empty() && header_only_ != nullptr) {
      add_columns(*header_only_);
    }
    Sample sample{{}, description_};
    for (std::size_t i = 0; i < names_.size(); ++i) {
      sample.columns.push_back(
          {names_[i], is_named_like_symbol(names_[i]) ? Type::Text : types_[i]});
    }
    return sample;
  }

  void on_rows(const Block& block, RowSpan firsts) override {
    std::string scratch;
    for (std::size_t column = 0; column < fields_.size(); ++column) {
      const std::optional<std::uint32_t> field = fields_[column];
      for (std::size_t row = 0; field && row < firsts.size() && types_[column] != Type::Text;
           ++row) {
        const Decoded value =
            decode_field(block.raw(Line{firsts[row] + *field, 1}), layout_->dialect, scratch);
        types_[column] = widest(types_[column], type_of_value(trim_spaces(value.text)));
      }
    }
  }

  void on_bad_row(std::uint64_t /*position*/, const Fault& /*fault*/,
                  std::string_view /*row*/) override {}

 private:
  void add_columns(const Layout& layout) {
    description_ = description_.empty() ? describe(layout) : description_;
    const auto known = match_names(layout.names, names_);
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (!known[i]) {
        names_.push_back(layout.names[i]);
      }
    }
    types_.resize(names_.size(), Type::Null);
    fields_ = match_names(names_, layout.names);
  }

  std::vector<std::string> names_;
  std::vector<Type> types_;
  std::string description_;
  const Layout* header_only_ = nullptr;
  const Layout* layout_ = nullptr;                    // of the file being read
  std::vector<std::optional<std::uint32_t>> fields_;  // of each column in that file
};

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

Sample take_sample(const FileSet& files) {
  Sampler sampler;
  for (const Split& split : sampled_splits(files.size())) {
    for (const FilePart& part : files.parts(split)) {
      sampler.read(files, part);
    }
  }
  Sample sample = sampler.finish();
  for (std::size_t i = 0; sample.description.empty() && i < files.options().names.size(); ++i) {
    sample.columns.push_back({files.options().names[i]});
  }
  const std::string first = printable(files.files()[0].path);
  if (sample.columns.empty()) {
    throw Error(files.files().size() == 1 ? first + " is empty"
                                          : first + " and the other files are empty");
  }
  declare_types(sample.columns, files.options().types);
  const std::string count =
      files.files().size() == 1 ? first : fmt::format("{} files", files.files().size());
  sample.description = count + (sample.description.empty() ? "" : ", " + sample.description);
  return sample;
}

}  // namespace quern::detail
