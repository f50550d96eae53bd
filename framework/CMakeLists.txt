# The folders from the bottom up. Each sees the public headers and the folders that it names.
quern_add_layer(columns LIBRARIES PkgConfig::xxhash hwy::hwy)
quern_add_layer(kernels SEES columns LIBRARIES FastFloat::fast_float hwy::hwy absl::time)
quern_add_layer(expr SEES kernels LIBRARIES PkgConfig::re2 absl::time)
if(quern_has_MPI)
  quern_add_layer(cluster SEES kernels LIBRARIES MPI::MPI_CXX OpenMP::OpenMP_CXX WITHOUT no_mpi.cpp)
  # A simulator's build links another in its place.
  set_source_files_properties(cluster/mpi_link.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  quern_add_layer(cluster SEES kernels LIBRARIES OpenMP::OpenMP_CXX WITHOUT mpi_link.cpp)
endif()
quern_add_layer(aggregate SEES expr LIBRARIES hwy::hwy_contrib)
quern_add_layer(series SEES aggregate cluster LIBRARIES hwy::hwy_contrib)
quern_add_layer(shuffle SEES aggregate cluster LIBRARIES hwy::hwy_contrib)
quern_add_layer(connector SEES expr)
quern_add_layer(checkpoint SEES shuffle connector LIBRARIES PkgConfig::xxhash)
quern_add_layer(plan SEES connector series)
quern_add_layer(optimizer SEES plan)
quern_add_layer(exec SEES optimizer checkpoint LIBRARIES absl::cleanup)
quern_add_layer(api SEES exec LIBRARIES ${CMAKE_DL_LIBS})
quern_add_layer(sql SEES api)
set_source_files_properties(api/version.cpp PROPERTIES
  COMPILE_DEFINITIONS QUERN_VERSION="${PROJECT_VERSION}")

quern_add_library(framework)
target_compile_features(quern_framework PUBLIC cxx_std_20)
# Whatever links a sanitized library needs the sanitizers' runtimes.
string(REGEX MATCHALL "-fsanitize=[a-z,-]+" sanitizers "${CMAKE_CXX_FLAGS}")
target_link_options(quern_framework INTERFACE ${sanitizers})
