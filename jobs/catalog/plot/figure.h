// A picture as gnuplot commands, and the pieces that all pictures are made of.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace quern::catalog {

struct Figure {
  std::string title;
  /// What was left out, if anything. It is shown below the title, and told to the user.
  std::string note = {};
  /// Leaves room for a key at the bottom.
  bool has_key = false;
  /// In inches.
  double width = 9;
  double height = 5.4;
  /// Draws the panels, inside a multiplot that has the title.
  std::string commands = {};
};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
namespace colour {
constexpr std::string_view blue = "rgb '#0072B2'";
constexpr std::string_view red = "rgb '#D55E00'";
constexpr std::string_view sky = "rgb '#C4E4F7'";  // their sky blue, paler
constexpr std::string_view ink = "rgb '#333333'";
}  // namespace colour

/// `text` as a gnuplot string that is only ever shown. Nothing in it is substituted or run.
std::string literal(std::string_view text);

/// Lays panels out in rows of equal cells, below the title.
class Grid {
 public:
  /// Sizes `figure`, whose note must be set. A cell is `tall` times as high as usual.
  Grid(Figure& figure, std::size_t panels, double tall = 1);

  /// Commands that put the next plot in a cell: in the part of its height from `low` to `high`.
  /// Only a plot that reaches the top has the title, and only the first column names the y axis.
  std::string place(std::size_t panel, std::string_view title, std::string_view y_name,
                    double low = 0, double high = 1) const;

  /// Names the x axis, if no panel lies below.
  std::string name_x(std::size_t panel, std::string_view name) const;

  /// How many labels of a date fit below a panel.
  std::size_t ticks() const { return columns_ == 1 ? 8 : columns_ == 2 ? 5 : 4; }

 private:
  std::size_t panels_;
  std::size_t columns_;
  double cell_width_;
  double cell_height_;
  double top_;
  double width_;
  double height_;
};

/// Says that there is nothing to draw.
Figure empty_figure(std::string title);

}  // namespace quern::catalog
