#include "catalog/plot/program.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace quern::catalog {
namespace {

File memory_file(std::string_view text) {
  File file(fdopen(memfd_create("plot", MFD_CLOEXEC), "w+"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw system_failure("hold the plot in memory");
  }
  return file;
}

std::string text_of(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), '\0');
  if (pread(fileno(file.get()), text.data(), text.size(), 0) != std::ssize(text)) {
    throw system_failure("read what a program wrote");
  }
  return text;
}

}  // namespace

Error system_failure(const std::string& action) {
  return Error(fmt::format("cannot {}: {}", action, std::strerror(errno)));
}

std::optional<ProgramOutput> run_program(std::vector<std::string> words, std::string_view input) {
  const std::array<File, 3> streams = {memory_file(input), memory_file(""), memory_file("")};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; const File& file : streams) {
    posix_spawn_file_actions_adddup2(&actions, fileno(file.get()), stream++);
  }
  pid_t child = 0;
  const int spawn_error =
      posix_spawnp(&child, words[0].c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (spawn_error == ENOENT) {
    return std::nullopt;
  }
  errno = spawn_error;
  int status = 0;
  if (spawn_error != 0 || waitpid(child, &status, 0) != child) {
    throw system_failure("run " + words[0]);
  }
  return ProgramOutput{status != 0, text_of(streams[1]), text_of(streams[2])};
}

}  // namespace quern::catalog
