#include "catalog/stocks/stock_job.h"

#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "catalog/input_options.h"
#include "catalog/plot/gnuplot.h"
#include "catalog/report.h"
#include "quern/error.h"
#include "quern/options.h"

namespace quern::catalog {
namespace {

struct StockState : Side {
  std::string plot;
  std::string right_option;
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

void check_place_of_plot(const Input& input, const std::string& plot) {
  std::error_code ignored;
  for (const std::string& path : input.paths) {
    if (std::filesystem::equivalent(path, plot, ignored)) {
      throw Error::usage(setting("plot") + " would replace the input " + printable(path));
    }
  }
  const std::filesystem::path folder = std::filesystem::path(plot).parent_path();
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored)) {
    throw Error("cannot write " + printable(plot) + ": its folder does not exist");
  }
}

// A job may ask for the same roles several times.
std::function<void(const stocks::Roles&)> role_reporter(const Note& note,
                                                        const std::string& owner) {
  return [note, owner,
          told = std::make_shared<std::set<stocks::Roles>>()](const stocks::Roles& roles) {
    if (told->insert(roles).second) {
      note(owner + roles_line(roles));
    }
  };
}

void add_own_options(std::vector<Option>& own, StockState& state, const StockJob& job) {
  if (job.second) {
    own.insert(own.begin(), input_option(job.second->option, job.second->help, job.second->input));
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

Planned plan_stock_job(Context& context, const StockState& state, const StockJob& job,
                       const Note& note) {
  check_place_of_plot(state.input, state.plot);
  stocks::PriceOptions options = state.options;
  options.on_roles = role_reporter(note, "");
  if (job.second) {
    if (job.second->input.empty() && !state.right_option.empty()) {
      throw Error::usage(state.right_option + " needs " + setting(job.second->option));
    }
    job.second->options.on_roles = role_reporter(note, job.second->owner + " ");
  }
  if (job.prepare) {
    job.prepare(options);
  }
  const stocks::Prices prices(context, state.input, options);
  Planned planned{.result = job.plan(prices),
                  .afterwards = job.review ? job.review() : nullptr,
                  .if_empty = why_empty(options)};
  if (job.draw) {
    planned.draw = [&context, &state, &job, note](const Dataset& result, const std::string& path) {
      check_plot_path(path);
      check_place_of_plot(state.input, path);
      Figure figure = job.draw(result);
      figure.note = spelled(figure.note, context.settings().speller);
      if (context.rank() == 0) {
        render(figure, path);
        note("drew " + printable(path) + (figure.note.empty() ? "" : ": " + figure.note));
      }
    };
  }
  if (!state.plot.empty()) {
    planned.afterwards = [&state, draw = planned.draw](const Dataset& result) {
      draw(result, state.plot);
    };
  }
  return planned;
}

}  // namespace

Entry stock_entry(Entry entry, StockJob job) {
  const auto state = std::make_shared<StockState>();
  entry.input = &state->input;
  entry.groups.resize(1, {"Job", {}});
  add_own_options(entry.groups[0].options, *state, job);
  entry.groups.insert(entry.groups.end(),
                      {price_options(state->options), reading_options(state->options.read)});
  if (job.second) {
    entry.groups.push_back(
        right_price_options(job.second->options, job.second->option, state->right_option));
  }
  entry.plan = [state, job = std::move(job)](Context& context, const Note& note) {
    return plan_stock_job(context, *state, job, note);
  };
  return entry;
}

}  // namespace quern::catalog
