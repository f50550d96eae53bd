cmake_minimum_required(VERSION 3.22)
project(quern VERSION 0.1.0 LANGUAGES C CXX)

# Inside another project, as with FetchContent, only the libraries and the command are built.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
endif()
option(QUERN_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3 -DNDEBUG)  # The enclosing project has made no choice.
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# So the installed command finds the libraries of a module or an environment that is not loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(cmake/dependencies.cmake)
include(cmake/unity.cmake)
include(cmake/layers.cmake)
find_package(CLI11 REQUIRED)

# A fused multiply-add rounds differently, so contraction would tie results to the CPU.
add_compile_options(-ffp-contract=off -fno-strict-aliasing -fno-math-errno)
# A shared library can hold ours. The second flag lets their functions be inlined all the same.
add_compile_options(-fPIC -fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # g++ 12 raises it falsely inside std::string.
endif()
add_compile_definitions(HWY_WANT_AVX3_DL)  # Newer releases of Highway build it unasked.
if(QUERN_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

add_subdirectory(framework)
add_subdirectory(io)
add_subdirectory(jobs)
if(SKBUILD)  # A wheel has the package and the command.
  install(TARGETS quern DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING AND NOT (quern_has_MPI AND quern_has_HDF5))
  message(WARNING "The tests need both MPI and HDF5, and are left out")
elseif(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  # For the linters. The tests build the examples against the installed package.
  add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()
