#include "cli/stock_job.h"

#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "cli/input_options.h"
#include "cli/plot/gnuplot.h"
#include "cli/report.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::cli {
namespace {

struct StockState {
  std::vector<std::string> inputs;
  stocks::PriceOptions options;
  std::string plot;
  std::string right_option;
  Job job;
};

stocks::Duplicates parse_duplicates(const std::string& text) {
  const std::map<std::string, stocks::Duplicates> choices = {{"first", stocks::Duplicates::First},
                                                             {"last", stocks::Duplicates::Last},
                                                             {"keep", stocks::Duplicates::Keep}};
  if (!choices.contains(text)) {
    throw Error::usage("the choice is first, last or keep, not " + in_quotes(text));
  }
  return choices.at(text);
}

void check_place_of_plot(const StockState& state) {
  std::error_code ignored;
  for (const std::string& input : state.inputs) {
    if (std::filesystem::equivalent(input, state.plot, ignored)) {
      throw Error::usage("--plot would replace the input " + printable(input));
    }
  }
  const std::filesystem::path folder = std::filesystem::path(state.plot).parent_path();
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    throw Error("cannot write " + printable(state.plot) + ": its folder does not exist");
  }
}

void plot(const Context& context, const StockState& state, const Figure& figure) {
  if (context.rank() == 0) {
    render(figure, state.plot);
    state.job.note(context, "drew " + state.plot + (figure.note.empty() ? "" : ": " + figure.note));
  }
}

// A job may ask for the same roles several times.
std::function<void(const stocks::Roles&)> role_reporter(const Context& context, const Job& job,
                                                        const std::string& owner) {
  return [&context, &job, owner,
          told = std::make_shared<std::set<stocks::Roles>>()](const stocks::Roles& roles) {
    if (told->insert(roles).second) {
      job.note(context, owner + roles_line(roles));
    }
  };
}

void add_own_options(std::vector<Option>& own, StockState& state, const StockJob& job) {
  if (job.second) {
    own.insert(own.begin(), {.name = job.second->option,
                             .value_name = "INPUT",
                             .help = job.second->help,
                             .set = append(job.second->inputs),
                             .repeats = true});
  }
  own.push_back({"duplicates", "WHICH",
                 "Of a symbol's rows at one time, use the first or the last, or keep all. "
                 "Default: they are an error, unless they are trades",
                 [&options = state.options](const std::string& text) {
                   options.duplicates = parse_duplicates(text);
                 }});
  if (job.draw) {
    own.push_back({"plot", "FILE", "Also draw the result, to a .svg, .png or .pdf file",
                   [&path = state.plot](const std::string& text) {
                     check_plot_path(text);
                     path = text;
                   }});
  }
}

void run_stock_job(Context& context, const StockState& state, const StockJob& job) {
  check_place_of_plot(state);
  stocks::PriceOptions options = state.options;
  options.on_roles = role_reporter(context, state.job, "");
  if (job.second) {
    if (job.second->inputs.empty() && !state.right_option.empty()) {
      throw Error::usage(state.right_option + " needs --" + job.second->option);
    }
    job.second->options.on_roles = role_reporter(context, state.job, job.second->owner + " ");
  }
  if (job.prepare) {
    job.prepare(options);
  }
  state.job.run(context, [&] {
    const stocks::Prices prices(context, state.inputs, options);
    Job::Plan plan{.result = job.plan(prices),
                   .rows = Job::Rows::AfterReading,
                   .afterwards = job.review ? job.review() : nullptr,
                   .if_empty = why_empty(options)};
    if (!state.plot.empty()) {
      plan.afterwards = [&](const Dataset& result) { plot(context, state, job.draw(result)); };
    }
    return plan;
  });
}

}  // namespace

Command stock_command(Command command, StockJob job) {
  const auto state = std::make_shared<StockState>();
  command.details.insert(0, input_help);
  command.add_input = append(state->inputs);
  command.groups.resize(1, {"Job", {}});
  add_own_options(command.groups[0].options, *state, job);
  command.groups.insert(command.groups.end(),
                        {price_options(state->options), reading_options(state->options.read)});
  if (job.second) {
    command.groups.push_back(
        right_price_options(job.second->options, "--" + job.second->option, state->right_option));
  }
  state->job.add_options_to(command);
  command.run = [state, job = std::move(job)](Context& context) {
    run_stock_job(context, *state, job);
  };
  return command;
}

}  // namespace quern::cli
