// Python's functions, as the engine calls them.

#include "quern/functions.h"

#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/spelling.h"
#include "python/bindings/values.h"

namespace quern::python {
namespace {

constexpr std::size_t rows_of_a_call = 1 << 16;

/// Where `count` adds to, on a thread that runs a map or a reduce function.
thread_local BatchBuilder* counters = nullptr;

// An Error is all that reaches the other ranks.
Error error_for(const py::error_already_set& raised) {
  const auto [type, text] =
      py::module_::import("quern._errors")
          .attr("describe")(raised.value(), raised.trace() ? raised.trace() : py::none())
          .cast<std::pair<std::string, std::string>>();
  return Error(setting(raised_setting, type) + marked_message(std::runtime_error(text)));
}

Batch call_function(const SharedObject& function, const Schema& given,
                    std::span<const Batch> batches, const Schema& results, BatchBuilder* out) {
  const InFunction in_python;
  counters = out;
  const auto forget = [](BatchBuilder** own) { *own = nullptr; };
  const std::unique_ptr<BatchBuilder*, decltype(forget)> until_return(&counters);
  try {
    return from_python(results, (*function)(to_python(given, batches)));
  } catch (const py::error_already_set& raised) {
    throw error_for(raised);
  }
}

Schema wide_schema(const NamedTypes& columns) {
  Schema schema = schema_named(columns);
  for (Field& field : schema) {
    field.bits = 64;
  }
  return schema;
}

Dataset mapped(const Dataset& rows, py::object function, const NamedTypes& columns) {
  const Schema results = wide_schema(columns);
  const MapFunction map = [results, shared = share_object(std::move(function))](const Batch& in,
                                                                                BatchBuilder& out) {
    out.add_rows(call_function(shared, in.schema(), {&in, 1}, results, &out));
  };
  return in_turn([=](Context&) { return rows.map(results, map, rows_of_a_call); });
}

Dataset reduced(const Dataset& rows, const std::string& keys, const std::string& along,
                py::object function, const NamedTypes& columns) {
  const Schema results = wide_schema(columns);
  const ReduceFunction reduce = [results, shared = share_object(std::move(function))](
                                    Group& group, BatchBuilder& out) {
    std::vector<Batch> batches;
    for (const Batch& batch : group) {
      batches.push_back(batch);
    }
    out.add_rows(call_function(shared, batches.at(0).schema(), batches, results, &out));
  };
  return in_turn([=](Context&) { return rows.over(keys, along).reduce(results, reduce); });
}

void define(const std::string& name, py::object function, const NamedTypes& arguments,
            const NamedTypes& result) {
  const Schema given = wide_schema(arguments);
  const Schema results = wide_schema(result);
  ColumnFunction defined{
      {},
      results.at(0).type,
      [given, results, shared = share_object(std::move(function))](const Batch& in) {
        return call_function(shared, given, {&in, 1}, results, nullptr)[0];
      }};
  for (const Field& field : given) {
    defined.arguments.push_back(field.type);
  }
  run_in_turn([=](Context& context) { define_function(context, name, defined); });
}

}  // namespace

void add_functions(py::module_& module, py::class_<Dataset>& rows) {
  rows.def("map", mapped).def("reduce", reduced);
  module.def("define_function", define);
  module.def("wide_types",
             [](const NamedTypes& columns) { return named_types(wide_schema(columns)); });
  module.def("count", [](const std::string& counter, std::int64_t amount) {
    if (counters == nullptr) {
      throw Error::usage("count works only within a function that map or reduce has called");
    }
    counters->count(counter, amount);
  });
}

}  // namespace quern::python
