#include "files/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "quern/error.h"

namespace quern::detail {
namespace {

// The ends that read and that write.
std::pair<Descriptor, Descriptor> open_pipe() {
  constexpr int roomy = 256 << 10;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw system_error("cannot make a pipe for a script");
  }
  fcntl(ends[0], F_SETPIPE_SZ, roomy);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void add_inherited(std::vector<std::string>& variables) {
  variables.emplace_back("QUERN_NO_MPI=1");
  std::vector<std::string> hidden = {"OMPI_", "PMIX_", "PMI_"};
  for (const std::string& variable : variables) {
    hidden.push_back(variable.substr(0, variable.find('=') + 1));
  }
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (std::ranges::none_of(hidden,
                             [&](const auto& start) { return variable.starts_with(start); })) {
      variables.emplace_back(variable);
    }
  }
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// quern ignores some signals, which a script expects to end it. SIGUSR1 asks a job to save, and a
// launcher sends it to scripts too.
pid_t spawn(const std::string& command, std::vector<std::string> variables,
            const std::array<int, 3>& standard) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const int descriptor : standard) {
    posix_spawn_file_actions_adddup2(&actions, descriptor, number++);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  std::vector<std::string> words = {"sh", "-c", "trap '' USR1; " + command};
  add_inherited(variables);
  pid_t id = 0;
  const int failure = posix_spawn(&id, "/bin/sh", &actions, &attributes, pointers_to(words).data(),
                                  pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  return failure == 0 ? id : throw system_error("cannot start /bin/sh");
}

}  // namespace

ChildProcess::ChildProcess(const std::string& command, std::vector<std::string> variables,
                           OnBytes on_output, OnBytes on_messages, std::function<void()> on_wait)
    : on_outputs_{std::move(on_output), std::move(on_messages)}, on_wait_(std::move(on_wait)) {
  std::array<Descriptor, 2> its_outputs;
  std::tie(its_input_, input_) = open_pipe();
  std::tie(outputs_[0], its_outputs[0]) = open_pipe();
  std::tie(outputs_[1], its_outputs[1]) = open_pipe();
  fcntl(input_.get(), F_SETFL, O_NONBLOCK);
  id_ = spawn(command, std::move(variables),
              {its_input_.get(), its_outputs[0].get(), its_outputs[1].get()});
}

// What the shell has started ends as its pipes close.
ChildProcess::~ChildProcess() {
  if (id_ != 0) {
    kill(id_, SIGKILL);
    reap();
  }
}

int ChildProcess::reap() {
  int status = -1;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status;
}

bool ChildProcess::pump(std::string_view& input) {
  on_wait_();
  std::array<pollfd, 3> ends = {{{outputs_[0].get(), POLLIN, 0},
                                 {outputs_[1].get(), POLLIN, 0},
                                 {input.empty() ? -1 : input_.get(), POLLOUT, 0}}};
  const int ready = poll(ends.data(), ends.size(), is_printing() ? 100 : 1);
  if (ready < 0 && errno != EINTR) {
    throw system_error("cannot wait for a script");
  }
  if (ends[2].revents != 0) {
    input.remove_prefix(static_cast<std::size_t>(
        std::max<ssize_t>(::write(input_.get(), input.data(), input.size()), 0)));
  }
  std::array<char, 64 << 10> block;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (ends[i].revents == 0) {
      continue;
    }
    if (const ssize_t got = read(outputs_[i].get(), block.data(), block.size()); got > 0) {
      on_outputs_[i]({block.data(), static_cast<std::size_t>(got)});
    } else if (got == 0) {
      outputs_[i] = Descriptor();
    } else if (errno != EINTR) {
      throw system_error("cannot read from a script");
    }
  }
  return ready != 0;
}

// A script may close its outputs, and yet read on. What it has started may hold them after its end.
void ChildProcess::write(std::string_view bytes) {
  while (!bytes.empty() && (is_printing() || !is_over()) && (pump(bytes) || !is_over())) {
  }
}

bool ChildProcess::is_over() const {
  siginfo_t ending{};
  if (waitid(P_PID, static_cast<id_t>(id_), &ending, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return true;
  }
  return ending.si_pid != 0 && (ending.si_status != 0 || !is_printing());
}

std::string ChildProcess::finish() {
  input_ = Descriptor();
  for (std::string_view nothing; (is_printing() && pump(nothing)) || !is_over();) {
    if (!is_printing()) {
      pump(nothing);
    }
  }
  const int status = reap();
  return status == 0           ? ""
         : status == -1        ? "ended unseen, as SIGCHLD is ignored"
         : WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status))
                               : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace quern::detail
