#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace quern::cli {
namespace {

// A line that wrapped could not be erased.
std::size_t usable_width() {
  winsize size{};
  const bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0;
  return is_known ? size.ws_col - 1U : 79;
}

}  // namespace

bool ProgressBar::has_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void ProgressBar::show(const Progress& progress) {
  constexpr std::size_t cells = 30;
  const auto percent = static_cast<std::size_t>(std::clamp(progress.fraction, 0.0, 1.0) * 100);
  const std::string filled(percent * cells / 100, '#');
  draw(fmt::format("{:3}% [{:{}}] {}", percent, filled, cells, progress.phase)
           .substr(0, usable_width()));
}

void ProgressBar::clear() { draw(""); }

void ProgressBar::draw(const std::string& line) {
  if (line != shown_) {
    std::fputs(("\r" + line + "\x1b[K").c_str(), stderr);
    shown_ = line;
  }
}

}  // namespace quern::cli
