#include "cli/stock_job.h"

#include <filesystem>
#include <map>
#include <memory>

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

}  // namespace

Command stock_command(Command command, StockJob job) {
  const auto state = std::make_shared<StockState>();
  command.details.insert(0, input_help);
  command.add_input = append(state->inputs);
  command.groups.resize(1, {"Job", {}});
  std::vector<Option>& own = command.groups[0].options;
  own.push_back({"duplicates", "WHICH",
                 "Of a symbol's rows at one time, use the first or the last, or keep all. "
                 "Default: they are an error, unless they are trades",
                 [&options = state->options](const std::string& text) {
                   options.duplicates = parse_duplicates(text);
                 }});
  own.push_back({"plot", "FILE", "Also draw the result, to a .svg, .png or .pdf file",
                 [&path = state->plot](const std::string& text) {
                   check_plot_path(text);
                   path = text;
                 }});
  command.groups.insert(command.groups.end(),
                        {price_options(state->options), reading_options(state->options.read)});
  state->job.add_options_to(command);
  command.run = [state, job = std::move(job)](Context& context) {
    check_place_of_plot(*state);
    stocks::PriceOptions options = state->options;
    options.on_roles = [&](const stocks::Roles& roles) {
      state->job.note(context, roles_line(roles));
    };
    if (job.prepare) {
      job.prepare(options);
    }
    state->job.run(context, [&] {
      const stocks::Prices prices(context, state->inputs, options);
      Job::Plan plan{.result = job.plan(prices),
                     .rows = Job::Rows::AfterReading,
                     .if_empty = why_empty(options)};
      if (!state->plot.empty()) {
        plan.afterwards = [&](const Dataset& result) { plot(context, *state, job.draw(result)); };
      }
      return plan;
    });
  };
  return command;
}

}  // namespace quern::cli
