#include "cli/shell.h"

#include "quern/error.h"

#ifdef QUERN_HAS_LIBEDIT
#include <fcntl.h>
#include <histedit.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>

#include "cli/flag_spelling.h"
#include "quern/sql.h"
#endif

namespace quern::cli {

std::atomic<bool> is_interrupted = false;

#ifdef QUERN_HAS_LIBEDIT
namespace {

// Empty if there is nowhere to keep it. Only its owner may read it, as queries hold data.
std::string history_path() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && *state != '\0';
  if (!has_state && home == nullptr) {
    return "";
  }
  const std::filesystem::path folder =
      (has_state ? std::filesystem::path(state) : std::filesystem::path(home) / ".local/state") /
      "quern";
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const std::string path = folder / "history";
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  return file >= 0 && close(file) == 0 ? path : "";
}

class LineEditor {
 public:
  LineEditor() {
    constexpr int most_entries = 1000;
    history(history_.get(), &event_, H_SETSIZE, most_entries);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    history(history_.get(), &event_, H_LOAD, path_.c_str());
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_PROMPT, prompt_of);
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);
    el_source(editor_.get(), nullptr);
  }

  /// Nothing at the end of the input, and after Ctrl-C.
  std::optional<std::string> read(const char* prompt) {
    prompt_ = prompt;
    int count = 0;
    const char* line = el_gets(editor_.get(), &count);
    return line != nullptr && count > 0 ? std::optional<std::string>(line) : std::nullopt;
  }

  void remember(const std::string& text) {
    history(history_.get(), &event_, H_ENTER,
            text.substr(0, text.find_last_not_of(" \n") + 1).c_str());
    history(history_.get(), &event_, H_SAVE, path_.c_str());
  }

 private:
  static const char* prompt_of(EditLine* editor) {
    LineEditor* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return self->prompt_;
  }

  std::string path_ = history_path();
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{
      el_init("quern", stdin, isatty(STDOUT_FILENO) == 1 ? stdout : stderr, stderr), el_end};
  HistEvent event_{};
  const char* prompt_ = "";
};

// While the shell waits for a line, the signal must end that read. At other times it must end none,
// and a second one ends the process, in case the query is stuck.
void catch_interrupts(bool is_waiting) {
  struct sigaction action {};
  action.sa_handler = [](int) { is_interrupted = true; };
  action.sa_flags = is_waiting ? 0 : static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  is_interrupted = false;
}

bool asks_to_leave(const std::string& line) {
  const std::string word = line.substr(0, line.find_last_not_of(" ;\n") + 1);
  return word == "quit" || word == "exit" || word == "\\q" || word == ".quit" || word == ".exit";
}

}  // namespace

void run_shell(const std::function<void(const std::string&)>& run) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::fputs("End a statement with ; and leave with quit or Ctrl-D.\n", stderr);
  LineEditor editor;
  for (std::string text;;) {
    catch_interrupts(true);
    const std::optional<std::string> line = editor.read(text.empty() ? "quern> " : "  ...> ");
    if (!line) {
      std::fputs("\n", stderr);
    }
    if (line ? text.empty() && asks_to_leave(*line) : !is_interrupted) {
      return;
    }
    text = line ? text.append(*line) : "";
    if (!is_complete_sql(text)) {
      continue;
    }
    if (const std::string whole = std::exchange(text, "");
        whole.find_first_not_of(" \t\n") != std::string::npos) {
      editor.remember(whole);
      catch_interrupts(false);
      try {
        run(whole);
      } catch (const Error& error) {
        std::fputs(report_of(error, flag_spelling).c_str(), stderr);
      }
    }
  }
}

#else

void run_shell(const std::function<void(const std::string&)>& /*run*/) {
  throw Error("this quern was built without libedit, so it has no shell",
              "give it a query, or install libedit and build it again");
}

#endif

}  // namespace quern::cli
