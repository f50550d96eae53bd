#pragma once

#include <string>

#include "catalog/plot/figure.h"

namespace quern::catalog {

/// Throws a usage Error unless `path` ends in .svg, .png or .pdf.
void check_plot_path(const std::string& path);

/// Has gnuplot draw to `path`, which appears whole or not at all. gnuplot never sees the path.
void render(const Figure& figure, const std::string& path);

}  // namespace quern::catalog
