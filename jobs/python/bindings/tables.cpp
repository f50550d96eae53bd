#include <algorithm>

#include "catalog/report.h"
#include "catalog/table_options.h"
#include "python/bindings/keywords.h"
#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/values.h"
#include "quern/schema_file.h"

namespace quern::python {
namespace {

using Names = std::vector<std::string>;

void add_table_info(py::module_& module) {
  py::class_<PartitionInfo>(module, "PartitionInfo", "What one partition of a table holds.")
      .def_readonly("name", &PartitionInfo::name)
      .def_readonly("rows", &PartitionInfo::rows)
      .def_readonly("deleted_rows", &PartitionInfo::deleted_rows)
      .def_readonly("files", &PartitionInfo::files)
      .def_readonly("bytes", &PartitionInfo::bytes)
      .def_readonly("imports", &PartitionInfo::imports)
      .def_readonly("writers", &PartitionInfo::writers);
  py::class_<TableInfo>(module, "TableInfo", "One version of a table.")
      .def_readonly("version", &TableInfo::version)
      .def_readonly("partitions", &TableInfo::partitions)
      .def_property_readonly(
          "schema",
          [](const TableInfo& own) { return py::dict(py::cast(named_types(own.schema))); })
      .def_property_readonly("partition",
                             [](const TableInfo& own) { return own.options.partitions; })
      .def_property_readonly("sort_by", [](const TableInfo& own) { return own.options.sort_by; })
      .def_property_readonly("key", [](const TableInfo& own) { return own.options.key; })
      .def_property_readonly("indexes",
                             [](const TableInfo& own) {
                               std::vector<Names> keys(own.indexes.size());
                               std::ranges::transform(own.indexes, keys.begin(), &IndexOptions::on);
                               return keys;
                             })
      .def("__repr__", [](const TableInfo& own) {
        return "<table, version " + std::to_string(own.version) + ": " + catalog::totals_line(own) +
               ">";
      });
}

}  // namespace

void add_tables(py::module_& module) {
  using Folder = const std::string&;
  add_table_info(module);
  module.def("table_info", [](Folder folder) {
    return in_turn([=](Context& context) { return catalog::info_of(context, folder); });
  });
  module.def("create_table", [](Folder folder, const std::variant<std::string, NamedTypes>& columns,
                                const Keywords& keywords) {
    run_in_turn([=](Context& context) {
      TableOptions options;
      apply_keywords({catalog::arrangement_options(options)}, keywords);
      const auto* file = std::get_if<std::string>(&columns);
      create_table(context, folder,
                   file != nullptr ? catalog::schema_of(read_schema_file(*file))
                                   : schema_named(std::get<NamedTypes>(columns)),
                   options);
    });
  });
  module.def("verify_table", [](Folder folder) {
    run_in_turn([=](Context& context) { verify_table(context, folder); });
  });
  module.def("index_table", [](Folder folder, const Names& on, const Names& with) {
    run_in_turn([=](Context& context) { index_table(context, folder, {on, with}); });
  });
  module.def("remove_index", [](Folder folder, const Names& on) {
    run_in_turn([=](Context& context) { remove_index(context, folder, on); });
  });
  module.def("delete_rows", [](Folder folder, const std::string& condition) {
    return in_turn([=](Context& context) { return delete_rows(context, folder, condition); });
  });
  module.def("drop_partitions", [](Folder folder, const std::string& condition) {
    return in_turn([=](Context& context) { return drop_partitions(context, folder, condition); });
  });
  module.def("compact_table", [](Folder folder, const Keywords& keywords) {
    run_in_turn([=](Context& context) {
      CompactOptions options;
      apply_keywords({catalog::compaction_options(options)}, keywords);
      compact_table(context, folder, options);
    });
  });
}

}  // namespace quern::python
