#include "cli/plot/gnuplot.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "quern/error.h"

namespace quern::cli {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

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

Error failure(const std::string& action) {
  return Error(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

File memory_file(std::string_view text) {
  File file(fdopen(memfd_create("gnuplot", MFD_CLOEXEC), "w+"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw failure("hold the plot in memory");
  }
  return file;
}

std::string text_of(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), '\0');
  if (pread(fileno(file.get()), text.data(), text.size(), 0) != std::ssize(text)) {
    throw failure("read what gnuplot wrote");
  }
  return text;
}

std::string run_gnuplot(const std::string& script) {
  const std::array<File, 3> streams = {memory_file(script), memory_file(""), memory_file("")};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; const File& file : streams) {
    posix_spawn_file_actions_adddup2(&actions, fileno(file.get()), stream++);
  }
  std::string program = "gnuplot";
  std::string no_startup_files = "--default-settings";
  const std::array<char*, 3> words = {program.data(), no_startup_files.data(), nullptr};
  pid_t child = 0;
  errno = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  const int spawn_error = errno;
  posix_spawn_file_actions_destroy(&actions);
  if (spawn_error == ENOENT) {
    throw Error(
        "the result is written, but the plot needs gnuplot",
        "install the package gnuplot-nox, or gnuplot on other systems than Debian and Ubuntu");
  }
  int status = 0;
  if (spawn_error != 0 || waitpid(child, &status, 0) != child) {
    throw failure("run gnuplot");
  }
  if (status != 0) {
    throw Error("the result is written, but gnuplot failed", printable(text_of(streams[2])));
  }
  return text_of(streams[1]);
}

}  // namespace

void check_plot_path(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension != ".svg" && extension != ".png" && extension != ".pdf") {
    throw Error::usage(in_quotes(path) + " does not end in .svg, .png or .pdf");
  }
}

void render(const Figure& figure, const std::string& path) {
  const std::string picture = run_gnuplot(script_for(figure, path));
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
    throw failure("write " + printable(path));
  }
}

}  // namespace quern::cli
