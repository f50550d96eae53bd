#include "catalog/plot/figure.h"

#include <fmt/format.h>

#include "quern/error.h"

namespace quern::catalog {

// Not single quotes: gnuplot misreads a doubled one at the start of such a string. And it would
// take a digit after an escape for a part of that.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  bool is_escaped = false;
  for (const char c : printable(text)) {
    is_escaped = std::string_view("\"'`\\@#").find(c) != std::string_view::npos ||
                 (is_escaped && c >= '0' && c <= '9');
    quoted += is_escaped ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return quoted + '"';
}

Grid::Grid(Figure& figure, std::size_t panels, double tall)
    : panels_(panels),
      columns_(panels == 1   ? 1
               : panels <= 4 ? 2
                             : 3),
      cell_width_(panels == 1 ? 8.6 : 11.4 / static_cast<double>(columns_)),
      cell_height_(tall * (panels == 1   ? 4.4
                           : panels <= 4 ? 3.1
                                         : 2.3)),
      top_(figure.note.empty() ? 0.5 : 0.75) {
  const std::size_t rows = (panels + columns_ - 1) / columns_;
  figure.width = width_ = 0.4 + cell_width_ * static_cast<double>(columns_);
  figure.height = height_ =
      top_ + (figure.has_key ? 0.65 : 0.3) + cell_height_ * static_cast<double>(rows);
}

std::string Grid::place(std::size_t panel, std::string_view title, std::string_view y_name,
                        double low, double high) const {
  const std::size_t row = panel / columns_;
  const double left = 0.3 + cell_width_ * static_cast<double>(panel % columns_);
  const double bottom = height_ - top_ - cell_height_ * static_cast<double>(row + 1) + 0.35;
  const double inner = cell_height_ - 0.7;
  return fmt::format(
      "set lmargin at screen {}\nset rmargin at screen {}\n"
      "set bmargin at screen {}\nset tmargin at screen {}\n"
      "set title {} offset 0,-0.6 font 'Sans Bold,10'\nset ylabel {}\nunset xlabel\n",
      (left + 0.65) / width_, (left + cell_width_ - 0.2) / width_, (bottom + low * inner) / height_,
      (bottom + high * inner) / height_, literal(high == 1 ? title : ""),
      literal(panel % columns_ == 0 ? y_name : ""));
}

std::string Grid::name_x(std::size_t panel, std::string_view name) const {
  return panel + columns_ >= panels_ ? fmt::format("set xlabel {}\n", literal(name)) : "";
}

Figure empty_figure(std::string title) {
  return {.title = std::move(title),
          .note = "the result has nothing to draw",
          .height = 1.2,
          .commands = "unset border\nunset tics\nplot [0:1] [0:1] 2\n"};
}

}  // namespace quern::catalog
