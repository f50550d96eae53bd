file(GLOB_RECURSE stocks_sources CONFIGURE_DEPENDS stocks/*.cpp)
add_library(quern_stocks STATIC ${stocks_sources})
add_library(quern::stocks ALIAS quern_stocks)
target_include_directories(quern_stocks
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/stocks/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quern_stocks PUBLIC quern::io PRIVATE fmt::fmt)

file(GLOB_RECURSE catalog_sources CONFIGURE_DEPENDS catalog/*.cpp)
add_library(quern_catalog STATIC ${catalog_sources})
target_include_directories(quern_catalog PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quern_catalog PUBLIC quern::stocks fmt::fmt)

add_subdirectory(web)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(quern_cli OBJECT ${cli_sources})
target_link_libraries(quern_cli PUBLIC
  quern_web CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
pkg_check_modules(libedit IMPORTED_TARGET libedit)  # for the shell of `quern sql`
if(libedit_FOUND)
  target_link_libraries(quern_cli PUBLIC PkgConfig::libedit)
  target_compile_definitions(quern_cli PRIVATE QUERN_HAS_LIBEDIT)
endif()
# CLI11, toml++ and JSON run once, and take long to optimize.
set_source_files_properties(cli/arguments.cpp cli/config.cpp cli/run_report.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
quern_unite_folders(quern_stocks)
quern_unite_folders(quern_catalog)
quern_unite_folders(quern_cli)

add_executable(quern)
target_link_libraries(quern PRIVATE quern_cli)
set_target_properties(quern PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(QUERN_WITH_PYTHON "Build the Python package, for Python_EXECUTABLE" OFF)
if(QUERN_WITH_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
    OUTPUT_VARIABLE pybind11_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(pybind11 2.12 CONFIG REQUIRED HINTS ${pybind11_folder})
  add_subdirectory(python)
endif()

# For hpc/simulate.sh: the same objects, but for the one file that calls MPI.
pkg_check_modules(simgrid QUIET IMPORTED_TARGET simgrid)
if(simgrid_FOUND AND quern_has_MPI AND PROJECT_IS_TOP_LEVEL)
  add_library(quern_simulated MODULE EXCLUDE_FROM_ALL
    ../framework/cluster/mpi_link.cpp ../hpc/simulated_node.cpp)
  target_include_directories(quern_simulated SYSTEM PRIVATE ${simgrid_INCLUDEDIR}/smpi)
  target_link_libraries(quern_simulated PRIVATE PkgConfig::simgrid quern_headers_cluster quern_cli)
  target_link_options(quern_simulated PRIVATE LINKER:-Bsymbolic-functions)  # for its own MPI_ calls
  set_target_properties(quern_simulated PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD OFF)
endif()
