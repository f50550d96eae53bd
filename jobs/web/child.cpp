#include "web/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <sstream>

namespace quern::web {
namespace {

std::string located(const std::string& program) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(program.starts_with('/') || path == nullptr ? "/" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    // A relative folder would lie in the workspace.
    if (const fs::path file = fs::path(folder) / program;
        file.is_absolute() && access(file.c_str(), X_OK) == 0) {
      return file;
    }
  }
  return "";
}

// Other threads may hold locks at the fork, so this makes only system calls. The library's sockets
// would not close by themselves.
[[noreturn]] void become(char* const* words, std::vector<int>& handed, bool ends_with_server) {
  constexpr long close_range_call = 436;  // on every architecture
  const auto count = static_cast<int>(handed.size());
  setsid();
  if (ends_with_server) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  }
  for (int& descriptor : handed) {
    descriptor = fcntl(descriptor, F_DUPFD, count);
  }
  for (int number = 0; const int descriptor : handed) {
    dup2(descriptor, number++);
  }
  if (syscall(close_range_call, count, ~0U, 0) != 0) {
    for (int number = count; number < 4096; ++number) {
      close(number);
    }
  }
  execv(words[0], words);
  _exit(127);
}

pid_t fork_child(std::vector<std::string> words, std::vector<int> handed, bool ends_with_server) {
  const std::string name = std::exchange(words.at(0), located(words[0]));
  if (words[0].empty()) {
    throw Error("the server finds no program " + in_quotes(name),
                "start it where that is on the PATH");
  }
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t child = fork();
  if (child == 0) {
    become(arguments.data(), handed, ends_with_server);
  }
  return child > 0 ? child : throw failure_to("start " + printable(name));
}

void read_answer(int output, const Limits& limits, Answer& answer) {
  using namespace std::chrono;
  const auto end = steady_clock::now() + limits.time;
  std::size_t lines = 0;
  std::size_t whole = 0;
  for (std::array<char, 1 << 16> block{}; !answer.is_cut_short;) {
    pollfd waited{output, POLLIN, 0};
    const auto left = duration_cast<milliseconds>(end - steady_clock::now()).count();
    answer.is_late = left <= 0 || poll(&waited, 1, static_cast<int>(left)) == 0;
    const ssize_t count = answer.is_late ? 0 : ::read(output, block.data(), block.size());
    if (count <= 0) {
      break;
    }
    for (const char byte : std::string_view(block.data(), static_cast<std::size_t>(count))) {
      answer.is_cut_short = lines == limits.lines || answer.lines.size() == limits.bytes;
      if (answer.is_cut_short) {
        break;
      }
      answer.lines += byte;
      lines += byte == '\n' ? 1 : 0;
      whole = byte == '\n' ? answer.lines.size() : whole;
    }
  }
  answer.lines.resize(whole);
}

}  // namespace

bool is_on_path(const std::string& program) { return !located(program).empty(); }

pid_t start_child(std::vector<std::string> words, const std::vector<int>& handed) {
  return fork_child(std::move(words), handed, false);
}

Answer ask_child(const std::vector<std::string>& words, const Limits& limits) {
  std::array<int, 2> ends{};
  const FileHandle errors(memfd_create("errors", MFD_CLOEXEC));
  if (errors.get() < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw failure_to("make a pipe");
  }
  const FileHandle output(ends[0]);
  const pid_t child = [&, input = FileHandle(ends[1])] {
    return fork_child(words, {FileHandle("/dev/null", O_RDONLY).get(), input.get(), errors.get()},
                      true);
  }();
  Answer answer;
  read_answer(output.get(), limits, answer);
  if (answer.is_cut_short || answer.is_late) {
    kill(child, SIGKILL);
  }
  int status = 0;
  waitpid(child, &status, 0);
  answer.has_failed = status != 0 && !answer.is_cut_short;
  answer.errors = read_file("/proc/self/fd/" + std::to_string(errors.get()), 1 << 14).value_or("");
  return answer;
}

}  // namespace quern::web
