#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "catalog/report.h"
#include "cli/command.h"
#include "quern/checkpoint.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

using catalog::size_text;
using catalog::with_commas;

std::string percent(double fraction) { return fmt::format("{}%", std::floor(100 * fraction)); }

std::string status_text(const RunStatus& status) {
  constexpr std::string_view row = "{:>4}  {:<16} {:<16} {:>5} {:>15} {:>10} {:>11} {:>9}\n";
  const bool is_done = !status.ranks.empty() && status.ranks[0].phase == "done";
  std::string text = is_done ? "done" : status.is_running ? "running" : "stopped";
  if (!is_done) {
    text += status.saved ? ", with " + percent(*status.saved) + " of the input saved"
                         : ", with nothing saved";
  }
  text += "\n" + fmt::format(row, "rank", "host", "phase", "done", "rows read", "read",
                             "peak memory", "reported");
  for (const RankStatus& rank : status.ranks) {
    text +=
        fmt::format(row, rank.rank, printable(rank.host), printable(rank.phase),
                    percent(rank.fraction), with_commas(rank.rows_read), size_text(rank.bytes_read),
                    size_text(rank.peak_memory), fmt::format("{} s ago", rank.age.count()));
  }
  return text;
}

}  // namespace

Command status_command() {
  const auto folders = std::make_shared<std::vector<std::string>>();
  Command command;
  command.name = "status";
  command.summary = "Show how far each rank is in the run that uses a checkpoint folder";
  command.details = "It only reads the folder, so it can run on a login node.";
  command.examples = {"quern status saved"};
  command.uses_ranks = false;
  command.add_input = append(*folders);
  command.input_name = "DIR";
  command.run = [folders](Context& context) {
    if (folders->size() != 1) {
      throw Error::usage("status takes one folder");
    }
    show(context, status_text(run_status(folders->front())));
  };
  return command;
}

}  // namespace quern::cli
