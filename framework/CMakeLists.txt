file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(quern_has_MPI)
  list(FILTER sources EXCLUDE REGEX "/cluster/no_mpi\\.cpp$")
  set(mpi MPI::MPI_CXX)
else()
  list(FILTER sources EXCLUDE REGEX "/cluster/mpi_link\\.cpp$")
  set(mpi "")
endif()
add_library(quern_framework STATIC ${sources})
add_library(quern::framework ALIAS quern_framework)
target_compile_features(quern_framework PUBLIC cxx_std_20)
target_include_directories(quern_framework
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quern_framework PRIVATE
  ${mpi} OpenMP::OpenMP_CXX FastFloat::fast_float fmt::fmt hwy::hwy hwy::hwy_contrib
  absl::time PkgConfig::re2 PkgConfig::xxhash PkgConfig::zstd)
# Whatever links a sanitized library needs the sanitizers' runtimes.
string(REGEX MATCHALL "-fsanitize=[a-z,-]+" sanitizers "${CMAKE_CXX_FLAGS}")
target_link_options(quern_framework INTERFACE ${sanitizers})
set_source_files_properties(runtime/version.cpp PROPERTIES
  COMPILE_DEFINITIONS QUERN_VERSION="${PROJECT_VERSION}")
quern_unite_folders(quern_framework)
