#include "formats/pretty/pretty.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "columns/storage.h"
#include "columns/wire.h"
#include "formats/pretty/display.h"
#include "kernels/format_value.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::size_t sample_rows = 1000;
constexpr std::size_t sample_bytes = 4 << 20;
// One long text must not pad every line.
constexpr std::size_t widest_padding = 60;
constexpr std::size_t gap = 2;

struct Layout {
  std::size_t width = 0;
  bool is_right_aligned = false;
  Rounding rounding;
};

std::string shown_text(std::string_view text) { return text.empty() ? "\"\"" : printable(text); }

std::string shown_value(const Column& column, std::size_t row, const Layout& layout) {
  if (column.is_null(row)) {
    return {};
  }
  switch (column.type()) {
    case Type::Text: return shown_text(column.text(row));
    case Type::Float64: return layout.rounding.format(column.floats()[row]);
    default: return value_text(column, row);
  }
}

Layout fit(const Field& field, const Column& sample) {
  Layout layout;
  layout.is_right_aligned = is_number(field.type);
  if (sample.type() == Type::Float64) {
    layout.rounding = Rounding(sample.floats());
  }
  layout.width = display_width(shown_text(field.name));
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const std::size_t width = display_width(shown_value(sample, row, layout));
    layout.width = std::max(layout.width, std::min(width, widest_padding));
  }
  return layout;
}

/// Drafts are batches as they are, since nothing can be formatted before the sample is complete.
class PrettyEncoder final : public Encoder {
 public:
  std::string start(const Schema& schema) override {
    schema_ = schema;
    layouts_.clear();
    sample_.clear();
    for (const Field& field : schema) {
      sample_.emplace_back(field.type);
    }
    sampled_rows_ = 0;
    sampled_bytes_ = 0;
    is_sampling_ = true;
    return {};
  }

  void encode(const Batch& batch, std::string& chunk) const override { put_batch(chunk, batch); }

  bool writes_drafts() const override { return true; }

  std::string arrange(std::string_view draft) override {
    std::string out;
    for (WireReader in(draft); !in.done();) {
      const Batch batch = in.get_batch();
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        if (!is_sampling_) {
          append_line(out, [&](std::size_t i) { return shown_value(batch[i], row, layouts_[i]); });
        } else if (!add_to_sample(batch, row)) {
          out += finish();
        }
      }
    }
    return out;
  }

  // Ends the sample, and returns the header and the sample's rows.
  std::string finish() override {
    std::string out;
    if (!std::exchange(is_sampling_, false)) {
      return out;
    }
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      layouts_.push_back(fit(schema_[i], sample_[i]));
    }
    append_line(out, [&](std::size_t i) { return shown_text(schema_[i].name); });
    append_line(out, [&](std::size_t i) { return std::string(layouts_[i].width, '-'); });
    for (std::size_t row = 0; row < sampled_rows_; ++row) {
      append_line(out, [&](std::size_t i) { return shown_value(sample_[i], row, layouts_[i]); });
    }
    sample_.clear();
    return out;
  }

 private:
  // Returns whether there is room for more. That depends on the values alone, not on the batches.
  bool add_to_sample(const Batch& batch, std::size_t row) {
    for (std::size_t i = 0; i < sample_.size(); ++i) {
      sample_[i].append(batch[i], row, 1);
      sampled_bytes_ += sizeof(TextCell);
      sampled_bytes_ += batch[i].type() == Type::Text ? batch[i].text(row).size() : 0;
    }
    return ++sampled_rows_ < sample_rows && sampled_bytes_ < sample_bytes;
  }

  // A cell that is too wide pushes the next ones along, until their padding has made up for it.
  template <class CellAt>
  void append_line(std::string& out, CellAt cell_at) const {
    std::size_t column_start = 0;
    std::size_t written = 0;
    for (std::size_t i = 0; i < layouts_.size(); ++i) {
      const Layout& layout = layouts_[i];
      if (const std::string cell = cell_at(i); !cell.empty()) {
        const std::size_t width = display_width(cell);
        const std::size_t column_end = column_start + layout.width;
        const std::size_t wanted =
            layout.is_right_aligned ? column_end - std::min(width, layout.width) : column_start;
        const std::size_t start = std::max(wanted, written == 0 ? 0 : written + gap);
        out.append(start - written, ' ') += cell;
        written = start + width;
      }
      column_start += layout.width + gap;
    }
    out += '\n';
  }

  Schema schema_;
  std::vector<Layout> layouts_;
  std::vector<Column> sample_;
  std::size_t sampled_rows_ = 0;
  std::size_t sampled_bytes_ = 0;
  bool is_sampling_ = true;
};

}  // namespace

std::unique_ptr<Encoder> pretty_encoder() { return std::make_unique<PrettyEncoder>(); }

}  // namespace quern::detail
