#include "web/launch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "quern/summary.h"
#include "web/child.h"
#include "web/people.h"
#include "web/spelling.h"

namespace quern::web {
namespace {

using namespace std::chrono_literals;

constexpr Limits for_slurm{5s, 100, 1 << 16};

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Texts launcher_words(const SavedImport& import, const fs::path& folder, const Run& run) {
  const std::string ranks = std::to_string(import.ranks);
  if (import.launcher == "mpirun") {
    return {"mpirun", "-n", ranks, "--bind-to", "none"};
  }
  if (import.launcher != "sbatch") {
    return {};
  }
  // Since Slurm 22.05, srun does not take the CPUs of a task from its job.
  write_file(folder / "batch.sh",
             "#!/bin/sh\nexec srun --mpi=pmix --kill-on-bad-exit "
             "--cpus-per-task=\"$SLURM_CPUS_PER_TASK\" \"$@\"\n");
  const std::string threads = import.value("threads");
  return {"sbatch",
          "--wait",
          "--no-requeue",
          "--job-name=" + run.slurm_name,
          "--ntasks=" + ranks,
          "--cpus-per-task=" + (threads.empty() ? "1" : threads),
          "--output=" + (folder / "log").string(),
          "--open-mode=append",
          folder / "batch.sh"};
}

// Its sbatch may have gone with the login node, and the job not. If Slurm does not say, it may be
// there.
bool may_be_in_queue(const Run& run) {
  const Answer queue = ask_child({"squeue", "--noheader", "--name=" + run.slurm_name}, for_slurm);
  return queue.has_failed || !queue.lines.empty();
}

std::string last_words(const fs::path& folder) {
  const std::string log = read_file(folder / "log", 2000).value_or("");
  const std::size_t error = log.rfind("quern: ");
  return log.substr(error != std::string::npos ? error + 7 : 0);
}

bool has_only_bad_rows(const Json& outcome) {
  return outcome.contains("left_out") && outcome["rows_written"] == 0 &&
         outcome["left_out"].contains(Summary::set_aside);
}

Seconds last_sign_of_life(const fs::path& folder, Seconds started) {
  Seconds last = started;
  for (const char* name : {"log", "report"}) {
    struct stat status {};
    last = stat((folder / name).c_str(), &status) == 0 ? std::max<Seconds>(last, status.st_mtime)
                                                       : last;
  }
  return last;
}

}  // namespace

fs::path rejects_in(const fs::path& folder) { return folder / "rejects" / "rows.csv"; }

void launch(const Workspace& workspace, const SavedImport& import, const fs::path& folder,
            Run& run) {
  write_file(folder / "job.toml", import.text);
  workspace.remember_table(import);
  run.host = this_host();
  run.slurm_name =
      import.launcher == "sbatch" ? "quern-" + import.name + "-" + new_token().substr(0, 8) : "";
  run.command = launcher_words(import, folder, run);
  run.command.insert(run.command.end(),
                     {workspace.program(), "import", "--config", folder / "job.toml", "--today",
                      run.day, "--report", folder / "report"});
  if (import.launcher == "local") {
    run.command.emplace_back("--no-mpi");
  }
  Confinement reach = workspace.reach_of(import);
  if (!import.value("rejects").empty()) {
    fs::create_directory(rejects_in(folder).parent_path());
    reach.within.push_back(rejects_in(folder).parent_path());
    run.command.insert(run.command.end(), {"--rejects", rejects_in(folder)});
  }
  std::ranges::move(flags_of(reach), std::back_inserter(run.command));
  const FileHandle log(folder / "log", O_WRONLY | O_CREAT | O_APPEND);
  const std::optional<FileHandle> lock = try_lock(folder / "lock");
  run.process = start_child(run.command, {FileHandle("/dev/null", O_RDONLY).get(), log.get(),
                                          log.get(), lock ? lock->get() : -1});
}

bool conclude(const SavedImport& import, const fs::path& folder, Run& run) {
  int status = 0;
  const pid_t waited =
      run.process != 0 && run.host == this_host() ? waitpid(run.process, &status, WNOHANG) : -1;
  if (waited == 0 || (waited < 0 && !try_lock(folder / "lock"))) {
    return false;
  }
  const bool is_known = waited > 0 && WIFEXITED(status);
  const Json outcome = read_json(folder / "report" / "outcome.json");
  if (outcome.is_null() && !is_known && !run.slurm_name.empty() && may_be_in_queue(run)) {
    return false;
  }
  run.ended = waited > 0 ? now() : last_sign_of_life(folder, run.started);
  if (outcome.contains("rows_written") ||
      (is_known && WEXITSTATUS(status) == 0 && run.stop_asked == 0)) {
    run.state = Run::State::Succeeded;
    run.summary = outcome;
    if (has_only_bad_rows(outcome)) {
      run.state = Run::State::Failed;
      run.message = "it has stored no row, and has set some aside";
      run.may_be_retried = true;
    }
  } else if (run.stop_asked != 0) {
    run.state = Run::State::Stopped;
  } else {
    const bool has_begun = fs::exists(folder / "report" / "columns.json");
    run.state = Run::State::Failed;
    run.message = outcome.contains("marked") ? page_text(outcome["marked"])
                  : has_begun || last_words(folder).empty()
                      ? "it was killed or crashed, and the table has all of its rows or none"
                      : last_words(folder);
    // One that died may have committed.
    run.may_be_retried = !outcome.is_null() || !has_begun || import.value("mode") != "append";
  }
  return true;
}

bool can_be_stopped(const Run& run) {
  return !run.slurm_name.empty() || (run.process != 0 && run.host == this_host());
}

void urge_to_stop(const Run& run, bool is_first_time) {
  constexpr Seconds patience = 10;
  if (!run.slurm_name.empty()) {
    ask_child({"scancel", "--name=" + run.slurm_name}, for_slurm);
  } else if (can_be_stopped(run) && (is_first_time || now() - run.stop_asked > patience)) {
    kill(run.process, is_first_time ? SIGTERM : SIGKILL);
  }
}

Json details_of(const fs::path& folder) {
  std::map<std::int64_t, Json> by_rank;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder / "report", ignored)) {
    if (const Json own =
            file.path().filename().string().starts_with("rank-") ? read_json(file.path()) : Json();
        own.contains("rank")) {
      by_rank[own["rank"]] = own;
    }
  }
  Json ranks = Json::array();
  for (const auto& [rank, own] : by_rank) {
    ranks.push_back(own);
  }
  return {{"ranks", ranks},
          {"log", read_file(folder / "log", 1 << 16).value_or("")},
          {"has_rejects", fs::exists(rejects_in(folder), ignored)}};
}

}  // namespace quern::web
