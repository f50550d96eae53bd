// Takes the place of most of formats/hdf5/ and table/ in a build without HDF5.

#include "formats/hdf5/plain_file.h"
#include "quern/table.h"
#include "table/commits/versions.h"
#include "table/definition.h"
#include "table/import.h"
#include "table/source.h"

namespace quern {
namespace {

[[noreturn]] void lack_hdf5(const std::string& path) {
  throw Error("this quern was built without HDF5, which tables and .h5 files need",
              "install libhdf5-dev, and build it again with -DQUERN_WITH_HDF5=ON")
      .at(printable(path));
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are those of the headers
namespace detail {

std::unique_ptr<Sink> hdf5_sink(Destination& /*destination*/, std::string name,
                                bool /*is_rank_0*/) {
  lack_hdf5(name);
}
std::shared_ptr<Source> hdf5_source(Host& /*host*/, std::vector<Hdf5Input> inputs) {
  lack_hdf5(inputs.at(0).file.path);
}

Manifest share_newest(Cluster& /*cluster*/, const TableFolder& folder) { lack_hdf5(folder.path()); }
void expect_table(const Manifest& /*manifest*/, const TableFolder& folder) {
  lack_hdf5(folder.path());
}
std::shared_ptr<Source> table_source(Engine& /*engine*/, const TableFolder& folder,
                                     Manifest /*manifest*/, bool /*is_for_upkeep*/) {
  lack_hdf5(folder.path());
}
Summary import_table(const Dataset& /*rows*/, const std::string& folder,
                     const ImportOptions& /*options*/) {
  lack_hdf5(folder);
}

Dataset as_imported(const Dataset& /*rows*/, const std::string& folder,
                    const ImportOptions& /*options*/) {
  lack_hdf5(folder);
}

// An import into a database comes here too, and must go on.
void check_table_options(const TableOptions& /*options*/) {}

}  // namespace detail
// NOLINTEND(performance-unnecessary-value-param)

void create_table(Context& /*context*/, const std::string& folder, const Schema& /*schema*/,
                  const TableOptions& /*options*/) {
  lack_hdf5(folder);
}
void index_table(Context& /*context*/, const std::string& folder, const IndexOptions& /*options*/) {
  lack_hdf5(folder);
}
void remove_index(Context& /*context*/, const std::string& folder,
                  const std::vector<std::string>& /*on*/) {
  lack_hdf5(folder);
}
std::uint64_t delete_rows(Context& /*context*/, const std::string& folder,
                          const std::string& /*condition*/) {
  lack_hdf5(folder);
}
std::uint64_t drop_partitions(Context& /*context*/, const std::string& folder,
                              const std::string& /*condition*/) {
  lack_hdf5(folder);
}
void compact_table(Context& /*context*/, const std::string& folder,
                   const CompactOptions& /*options*/) {
  lack_hdf5(folder);
}
void verify_table(Context& /*context*/, const std::string& folder) { lack_hdf5(folder); }
std::optional<TableInfo> table_info(Context& /*context*/, const std::string& folder) {
  lack_hdf5(folder);
}

}  // namespace quern
