// Inputs, outputs, SQL and the catalog's jobs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/entry.h"
#include "catalog/input_options.h"
#include "catalog/run_options.h"
#include "catalog/table_options.h"
#include "python/bindings/keywords.h"
#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/spelling.h"
#include "quern/schema_file.h"
#include "quern/sql.h"

namespace quern::python {
namespace {

using Paths = std::vector<std::string>;
using Given = std::variant<Paths, Dataset>;

// The ranks would all go by rank 0's paths. Collective.
Input input_of(const Context& context, const Given& given) {
  const auto* paths = std::get_if<Paths>(&given);
  context.expect_same(paths != nullptr ? fmt::to_string(fmt::join(*paths, "\n")) : "", "inputs");
  return paths != nullptr ? Input{*paths} : Input{{}, std::get<Dataset>(given)};
}

ReadOptions reading_of(const Keywords& keywords) {
  ReadOptions options;
  apply_keywords({catalog::reading_options(options)}, keywords);
  return options;
}

catalog::Entry entry_named(const std::string& name) {
  static const auto makers = [] {
    std::map<std::string, catalog::EntryMaker> all = {
        {"import", catalog::import_entry}, {"stream", [] { return catalog::stream_entry(false); }}};
    for (const auto& list : {catalog::stock_jobs(), catalog::generators()}) {
      for (const catalog::EntryMaker make : list) {
        all.emplace(make().name, make);
      }
    }
    return all;
  }();
  return makers.at(name)();
}

/// An entry that has been planned.
struct PlannedJob {
  catalog::Entry entry;
  std::string identity = {};
  std::vector<std::string> notes = {};
  std::optional<catalog::Planned> planned = {};

  const catalog::Planned& plan() const { return planned.value(); }  // NOLINT(*-optional-access)
};

using SharedJob = std::shared_ptr<PlannedJob>;

SharedJob plan_job(Context& context, const std::string& name, const Given& input,
                   const Keywords& keywords) {
  auto job = std::make_shared<PlannedJob>(PlannedJob{entry_named(name)});
  context.expect_same(name, "jobs");
  job->identity = apply_keywords(job->entry.groups, keywords);
  context.expect_same(job->identity, "options");
  if (Input* own = job->entry.input) {
    *own = input_of(context, input);
    // Stock jobs look at their rows first. An import need not.
    own->rows = own->rows && name != "import" ? lasting(*own->rows) : own->rows;
  }
  job->planned = job->entry.plan(context, [weak = std::weak_ptr(job)](const std::string& line) {
    if (const SharedJob own = weak.lock()) {
      own->notes.push_back(spelled(line, python_spelling));
    }
  });
  return job;
}

// Nothing if an earlier run has finished the same import.
std::optional<Summary> resumed(Context& context, const Keywords& keywords,
                               const std::string& identity, const std::function<Summary()>& work) {
  CheckpointOptions checkpoint{.folder = {}, .job = identity};
  apply_keywords({catalog::checkpoint_options(checkpoint)}, keywords);
  catalog::check(checkpoint);
  if (checkpoint.folder.empty()) {
    return work();
  }
  Summary summary;
  return with_checkpoint(context, checkpoint, [&] { summary = work(); }) ? std::optional(summary)
                                                                         : std::nullopt;
}

std::optional<Summary> write_rows(const Dataset& rows, const std::string& path,
                                  const Keywords& keywords, const Keywords& saving,
                                  const std::string& identity) {
  return in_turn([=](Context& context) {
    context.expect_same(path, "outputs");
    WriteOptions options;
    apply_keywords({catalog::output_options(options)}, keywords);
    return resumed(context, saving, identity, [&] { return write(rows, path, options); });
  });
}

// With the summary of a last `copy`.
std::pair<Dataset, std::optional<Summary>> run_sql(Context& context, const std::string& text,
                                                   const Tables& tables) {
  context.expect_same(text, "queries");
  const std::optional<SqlResult> result = SqlSession(context, {tables}).run(text);
  if (!result) {
    throw Error::usage("the last statement gives no rows", "end with a select or a copy");
  }
  return {result->rows, result->path.empty()
                            ? std::nullopt
                            : std::optional(write(result->rows, result->path, result->options))};
}

std::pair<std::string, std::vector<std::array<std::string, 3>>> help_of(const std::string& name) {
  ReadOptions reading;
  WriteOptions writing;
  CheckpointOptions checkpoint;
  TableOptions table;
  const std::map<std::string, catalog::OptionGroup> groups = {
      {"read", catalog::reading_options(reading)},
      {"write", catalog::output_options(writing)},
      {"checkpoint", catalog::checkpoint_options(checkpoint)},
      {"table", catalog::arrangement_options(table)}};
  if (groups.contains(name)) {
    return {"", describe({groups.at(name)})};
  }
  const catalog::Entry entry = entry_named(name);
  return {entry.summary + ".\n\n" + spelled(entry.details, python_spelling),
          describe(entry.groups)};
}

void add_planned_job(py::module_& module) {
  py::class_<PlannedJob, SharedJob>(module, "Job")
      .def(py::init([](const std::string& name, const Given& input, const Keywords& keywords) {
        return in_turn([=](Context& context) { return plan_job(context, name, input, keywords); });
      }))
      .def_readonly("notes", &PlannedJob::notes)
      .def_property_readonly("identity",
                             [](const PlannedJob& job) { return py::bytes(job.identity); })
      .def_property_readonly("rows", [](const PlannedJob& job) { return job.plan().result; })
      .def_property_readonly(
          "if_empty",
          [](const PlannedJob& job) { return spelled(job.plan().if_empty, python_spelling); })
      .def_property_readonly("has_sequel",
                             [](const PlannedJob& job) { return job.plan().afterwards != nullptr; })
      .def_property_readonly("has_picture",
                             [](const PlannedJob& job) { return job.plan().draw != nullptr; })
      .def("run_sequel",
           [](const SharedJob& job, const Dataset& result) {
             run_in_turn([=](Context&) { job->plan().afterwards(result); });
           })
      .def("draw",
           [](const SharedJob& job, const Dataset& result, const std::string& path) {
             run_in_turn([=](Context&) { job->plan().draw(materialize(result).rows, path); });
           })
      .def("store", [](const SharedJob& job, const Keywords& saving, const std::string& identity) {
        return in_turn([=](Context& context) {
          return resumed(context, saving, job->identity + identity,
                         [&] { return job->plan().store(job->plan().result); });
        });
      });
}

}  // namespace

void add_jobs(py::module_& module) {
  add_planned_job(module);
  module.def("read", [](const Given& input, const Keywords& keywords) {
    return in_turn([=](Context& context) {
      return input_of(context, input).open(context, reading_of(keywords));
    });
  });
  module.def("infer_schema", [](const Paths& paths, const Keywords& keywords) {
    return in_turn([=](Context& context) {
      return schema_file_text(infer_schema(context, paths, reading_of(keywords)));
    });
  });
  module.def("sql", [](const std::string& text, const Tables& tables) {
    return in_turn([=](Context& context) { return run_sql(context, text, tables); });
  });
  module.def("write", write_rows);
  module.def("help_of", help_of);
}

}  // namespace quern::python
