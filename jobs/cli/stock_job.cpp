#include "cli/stock_job.h"

#include <memory>

#include "cli/input_options.h"
#include "cli/job.h"
#include "cli/report.h"
#include "cli/values.h"

namespace quern::cli {

Command stock_job(Command command, std::function<Dataset(const stocks::Prices&)> plan) {
  struct State {
    std::vector<std::string> inputs;
    stocks::PriceOptions options;
    Job job;
  };
  const auto state = std::make_shared<State>();
  command.add_input = append(state->inputs);
  command.groups.insert(command.groups.end(),
                        {price_options(state->options), reading_options(state->options.read)});
  state->job.add_options_to(command);
  command.run = [state, plan = std::move(plan)](Context& context) {
    stocks::PriceOptions options = state->options;
    options.on_roles = [&](const stocks::Roles& roles) {
      state->job.note(context, roles_line(roles));
    };
    state->job.run(context, [&] {
      return Job::Plan{plan(stocks::Prices(context, state->inputs, options)),
                       Job::Rows::AfterReading};
    });
  };
  return command;
}

}  // namespace quern::cli
