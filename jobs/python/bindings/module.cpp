// quern._core, which only the package calls. _core.pyi has its signatures.

#include "catalog/report.h"
#include "catalog/run_options.h"
#include "python/bindings/keywords.h"
#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/spelling.h"

namespace quern::python {
namespace {

void raise_error(const Error& error) {
  std::string raised;
  std::vector<std::string> options;
  for (const Setting& named : error.settings()) {
    if (named.name == raised_setting) {
      raised = named.value;
    } else if (named.form != Setting::Form::Operation) {
      options.push_back(keyword_of(named.name));
    }
  }
  const py::object exception =
      py::module_::import("quern._errors")
          .attr("build")(py::bytes(spelled(error.marked(), python_spelling)),
                         error.kind() == Error::Kind::Usage, options, raised);
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

void add_summary(py::module_& module) {
  py::class_<Phase>(module, "Phase", "One stretch of a job between shuffles.")
      .def_readonly("name", &Phase::name)
      .def_readonly("seconds", &Phase::seconds)
      .def_readonly("rows", &Phase::rows)
      .def_readonly("bytes_read", &Phase::bytes_read)
      .def_readonly("bytes_sent", &Phase::bytes_sent)
      .def_readonly("bytes_spilled", &Phase::bytes_spilled)
      .def_readonly("peak_memory", &Phase::peak_memory);
  py::class_<Summary>(module, "Summary", "What a job did. It is the same on all ranks.")
      .def(py::init())
      .def_readonly("rows_read", &Summary::rows_read)
      .def_readonly("bytes_read", &Summary::bytes_read)
      .def_readonly("rows_written", &Summary::rows_written)
      .def_readonly("rows_unmatched", &Summary::rows_unmatched)
      .def_readonly("table_version", &Summary::table_version)
      .def_readonly("seconds", &Summary::seconds)
      .def_readonly("left_out", &Summary::left_out)
      .def_readonly("replaced", &Summary::replaced)
      .def_readonly("counters", &Summary::counters)
      .def_readonly("phases", &Summary::phases)
      .def("__repr__",
           [](const Summary& own) { return printable(catalog::summary_line(own, "-")); });
  module.def("losses_text",
             [](const Summary& own) { return printable(catalog::losses_text(own)); });
}

void add_session(py::module_& module) {
  open_session();
  module.def("close", [] { close_session(true); });
  module.def("configure", [](const Keywords& keywords) {
    configure([&](Settings& settings) {
      apply_keywords({catalog::running_options(settings)}, keywords);
    });
  });
  module.def("place", [] {
    return in_turn([](Context& context) { return std::pair(context.rank(), context.ranks()); });
  });
}

}  // namespace
}  // namespace quern::python

PYBIND11_MODULE(_core, module) {  // NOLINT: the macro's own code
  using namespace quern;
  using namespace quern::python;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      raise_error(error);
    }
  });
  module.attr("version") = version();
  module.def("quote_name", quote_name,
             "A name as it must be written in an expression to mean a column.");
  module.def("quote_text", quote_text, "A text as a literal in an expression.");
  py::class_<Dataset> rows(module, "Rows");
  add_session(module);
  add_summary(module);
  add_steps(rows);
  add_functions(module, rows);
  add_streams(module);
  add_jobs(module);
  add_tables(module);
}
