#include "cli/stock_job.h"

#include <memory>

#include "cli/input_options.h"
#include "cli/job.h"
#include "cli/report.h"

namespace quern::cli {

Command stock_job(Command command, std::function<Dataset(const stocks::Prices&)> plan) {
  struct State {
    std::vector<std::string> inputs;
    stocks::PriceOptions options;
    Job job;
  };
  const auto state = std::make_shared<State>();
  command.add_input = [state](const std::string& input) { state->inputs.push_back(input); };
  command.groups.insert(command.groups.end(),
                        {price_options(state->options), reading_options(state->options.read),
                         state->job.output_options(), state->job.running_options()});
  command.run = [state, plan = std::move(plan)](Context& context) {
    stocks::PriceOptions options = state->options;
    options.on_roles = [&](const stocks::Roles& roles) {
      state->job.note(context, roles_line(roles));
    };
    state->job.run(context, Job::Rows::AfterReading,
                   [&] { return plan(stocks::Prices(context, state->inputs, options)); });
  };
  return command;
}

}  // namespace quern::cli
