#include "quern/stream.h"

#include <algorithm>

#include "api/recipe.h"
#include "common/format.h"
#include "front/script.h"

namespace quern {
namespace detail {
namespace {

Dataset through(const Dataset& rows, StreamScript script, Pipe::Stretch stretch,
                std::size_t ranges = 0) {
  const auto shared = std::make_shared<const StreamScript>(std::move(script));
  const auto open = [shared](Conduit::Output output) {
    return run_script(*shared, std::move(output));
  };
  return then(rows, [=](Engine&, Plan input) {
    return Plan(Pipe{stretch, "the " + shared->role + " " + shared->command, open, ranges,
                     [shared] { return shared->fingerprint(); }},
                {std::move(input)}, shared->schema());
  });
}

Selected line_and_file(Engine& /*engine*/, const Schema& schema) {
  Selected selected{{}, {{"line", Type::Text}, {"file", Type::Text}}};
  for (const std::string& name : {std::string(unchecked_line), with_file_functions({})[0].name}) {
    const auto field = std::ranges::find(schema, name, &Field::name);
    if (field == schema.end()) {
      throw Error("scripts read lines of files, which a table or a database has none of",
                  "write its rows to a .csv or .tsv file first");
    }
    selected.values.push_back(
        column_expr(schema, static_cast<std::size_t>(field - schema.begin())));
  }
  return selected;
}

void check_scripts(const StreamOptions& options) {
  constexpr std::size_t most_reducers = 1 << 16;
  if (options.mapper.empty()) {
    throw Error::usage(setting("mapper") + " is needed", "to pass all lines on, give it cat");
  }
  if (options.reducer.empty() && (!options.combiner.empty() || options.reducers != 0)) {
    throw Error::usage(setting(options.reducers != 0 ? "reducers" : "combiner") + " needs " +
                       setting("reducer"));
  }
  if (options.reducers > most_reducers) {
    throw Error::usage(setting("reducers") + " has a limit of 65,536");
  }
}

}  // namespace
}  // namespace detail

Dataset stream(Context& context, const std::vector<std::string>& inputs,
               const StreamOptions& options, ReadOptions reading) {
  using detail::Pipe;
  using Rows = detail::StreamScript::Rows;
  detail::check_scripts(options);
  reading.input_format = "lines";
  const Rows result = options.allows_any_bytes ? Rows::Lines : Rows::CheckedLines;
  Dataset rows = detail::through(
      detail::with_columns(read(context, inputs, reading), detail::line_and_file),
      {"mapper", options.mapper, false, options.reducer.empty() ? result : Rows::Keyed},
      Pipe::Stretch::Split);
  if (!options.combiner.empty()) {
    rows = detail::through(rows, {"combiner", options.combiner, true, Rows::Keyed},
                           Pipe::Stretch::SortedSplit);
  }
  return options.reducer.empty() ? rows
                                 : detail::through(rows, {"reducer", options.reducer, true, result},
                                                   Pipe::Stretch::KeyRange, options.reducers);
}

}  // namespace quern
