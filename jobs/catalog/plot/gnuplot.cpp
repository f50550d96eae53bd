#include "catalog/plot/gnuplot.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "catalog/plot/characters.h"
#include "catalog/plot/program.h"
#include "quern/error.h"

namespace quern::catalog {
namespace {

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return extension;
}

// The scales make text and lines the same size in all three.
std::string terminal(const Figure& figure, const std::string& extension) {
  if (extension == ".pdf") {
    return fmt::format("pdfcairo size {}in,{}in fontscale 0.72 linewidth 0.75", figure.width,
                       figure.height);
  }
  const bool is_png = extension == ".png";
  const double dots = is_png ? 144 : 96;
  return fmt::format("{} size {:.0f},{:.0f} fontscale {} linewidth {}", is_png ? "pngcairo" : "svg",
                     figure.width * dots, figure.height * dots, is_png ? 1.45 : 1.3,
                     is_png ? 1.5 : 1);
}

std::string script_for(const Figure& figure, const std::string& path) {
  const auto from_top = [&](double inches) { return 1 - inches / figure.height; };
  return fmt::format(
      "set encoding utf8\n"
      "set terminal {} noenhanced font 'Sans,9' background '#FFFFFF'\n"
      "set border 3 linecolor rgb '#666666'\n"
      "set tics nomirror out scale 0.5 textcolor {ink}\n"
      "set grid ytics back linetype 1 linecolor rgb '#E4E4E4'\n"
      "set datafile missing 'null'\n"
      "set format y '%.10g'\n"
      "unset key\n"
      "set label 1 {} at screen 0.5,{} center font 'Sans Bold,13'\n"
      "set label 2 {} at screen 0.5,{} center textcolor {ink}\n"
      "set multiplot\n{}unset multiplot\n",
      terminal(figure, extension_of(path)), literal(figure.title), from_top(0.27),
      literal(figure.note), from_top(0.56), figure.commands, fmt::arg("ink", colour::ink));
}

std::string run_gnuplot(const std::string& script) {
  const std::optional<ProgramOutput> run = run_program({"gnuplot", "--default-settings"}, script);
  if (!run) {
    throw Error(
        "the result is written, but the plot needs gnuplot",
        "install the package gnuplot-nox, or gnuplot on other systems than Debian and Ubuntu");
  }
  if (run->has_failed) {
    throw Error("the result is written, but gnuplot failed", printable(run->errors));
  }
  return run->output;
}

// gnuplot lets these through from a text, and writes neither for its own ends.
std::string with_markup_escaped(std::string svg) {
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [raw, escaped] : {Pair("&#", "&amp;#"), Pair("]]>", "]]&gt;")}) {
    for (std::size_t at = svg.find(raw); at != std::string::npos; at = svg.find(raw, at + 1)) {
      svg.replace(at, raw.size(), escaped);
    }
  }
  return svg;
}

std::string draw(const Figure& figure, const std::string& path) {
  const std::string script = script_for(figure, path);
  return extension_of(path) == ".svg"
             ? with_markup_escaped(run_gnuplot(Characters::of_xml().spell_others(script)))
             : run_gnuplot(Characters::of_fonts().spell_others(script));
}

}  // namespace

void check_plot_path(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension != ".svg" && extension != ".png" && extension != ".pdf") {
    throw Error::usage(in_quotes(path) + " does not end in .svg, .png or .pdf");
  }
}

void render(const Figure& figure, const std::string& path) {
  const std::string picture = draw(figure, path);
  const std::filesystem::path draft =
      std::filesystem::path(path).replace_filename(fmt::format(".quern-plot-{}.tmp", getpid()));
  const File file(std::fopen(draft.c_str(), "wxe"));
  if (!file || std::fwrite(picture.data(), 1, picture.size(), file.get()) != picture.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    if (file) {
      std::remove(draft.c_str());
    }
    errno = cause;
    throw system_failure("write " + printable(path));
  }
}

}  // namespace quern::catalog
