# Test files are found by name, so a new one needs no entry here:
#   *_test.cpp         unit_tests, a plain process
#   *_layout_test.cpp  layout_tests, which every rank of an mpirun runs in step
#   *_test.py          the `quern` command from outside, a CTest test for each file
#   *_peers_test.py    the same, under the Python that has pyarrow, Polars and DuckDB
#   python/*_test.py   the Python package, under pytest: on threads, and on 3 ranks in step
#   fuzz/*_fuzz.cpp    a program each, which replays its corpus or, with QUERN_LIBFUZZER, fuzzes
find_package(GTest REQUIRED)
find_package(Snappy REQUIRED)
# The system's Python has h5py, which one of a virtual environment may lack.
find_program(Python3_EXECUTABLE python3 HINTS /usr/bin)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

# Test code takes far longer to compile than to run.
add_compile_options(-O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS
  framework/*_test.cpp io/*_test.cpp jobs/*_test.cpp)
set(layout_sources ${unit_sources})
list(FILTER layout_sources INCLUDE REGEX "_layout_test\\.cpp$")
list(FILTER unit_sources EXCLUDE REGEX "_layout_test\\.cpp$")

add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework ${PROJECT_SOURCE_DIR}/io)
target_link_libraries(test_support PUBLIC
  quern::io $<TARGET_NAME_IF_EXISTS:quern::stocks> GTest::gtest MPI::MPI_CXX FastFloat::fast_float
  fmt::fmt hwy::hwy PkgConfig::libdeflate PkgConfig::mpfr PkgConfig::zstd Snappy::snappy)
target_precompile_headers(test_support PRIVATE <gtest/gtest.h> <fmt/format.h>)
quern_unite_folders(test_support)

foreach(kind unit layout)
  add_executable(${kind}_tests ${${kind}_sources})
  target_link_libraries(${kind}_tests PRIVATE test_support)
  target_precompile_headers(${kind}_tests REUSE_FROM test_support)
  quern_unite_folders(${kind}_tests)
endforeach()

add_library(faults MODULE faults/faults.cpp)
# It is preloaded into mpiexec too, which has no sanitizer's runtime.
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

add_executable(astray cluster/astray.cpp)
target_include_directories(astray PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(astray PRIVATE quern::io)

add_executable(exchange_bench EXCLUDE_FROM_ALL bench/exchange.cpp)
target_include_directories(exchange_bench PRIVATE ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(exchange_bench PRIVATE quern::framework fmt::fmt)

# Tests run more ranks and threads than a small machine has cores, so whatever waits must yield.
set(test_environment
  OMP_WAIT_POLICY=passive
  OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_mpi_yield_when_idle=1)

function(add_quern_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${test_environment}")
endfunction()

add_quern_test(unit unit_tests)

add_library(fuzz_support OBJECT fuzz/main.cpp fuzz/reading.cpp support/text_sink.cpp)
target_include_directories(fuzz_support PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework ${PROJECT_SOURCE_DIR}/io)
target_link_libraries(fuzz_support PUBLIC quern::io fmt::fmt)
if(QUERN_LIBFUZZER)
  target_compile_definitions(fuzz_support PRIVATE QUERN_LIBFUZZER)
  target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)
endif()
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_fuzz.cpp)
foreach(source ${fuzz_sources})
  string(REGEX REPLACE ".*/(.*)_fuzz\\.cpp$" "\\1" name ${source})
  add_executable(${name}_fuzz ${source})
  target_link_libraries(${name}_fuzz PRIVATE fuzz_support)
  add_quern_test(fuzz/${name} ${name}_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus/${name})
endforeach()

# Open MPI leaks by itself, so a sanitized build looks for leaks only in the plain process.
add_quern_test(layout ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0
  ${MPIEXEC_EXECUTABLE} -n 5 --oversubscribe --bind-to none --timeout 570
  $<TARGET_FILE:layout_tests>)
set_tests_properties(layout PROPERTIES RUN_SERIAL ON)

list(APPEND test_environment
  QUERN=${PROJECT_BINARY_DIR}/quern
  MPIEXEC=${MPIEXEC_EXECUTABLE}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
list(FILTER scripts EXCLUDE REGEX "^python/")
foreach(script ${scripts})
  string(REGEX REPLACE "_test\\.py$" "" name ${script})
  cmake_path(GET script PARENT_PATH folder)
  cmake_path(GET script FILENAME file)
  set(python ${Python3_EXECUTABLE})
  if(name MATCHES "_peers$")
    set(python ${PROJECT_SOURCE_DIR}/.peers/bin/python)
  endif()
  add_quern_test(${name} ${python} -m unittest discover --verbose
    --start-directory ${CMAKE_CURRENT_SOURCE_DIR}/${folder} --pattern ${file})
endforeach()

if(QUERN_WITH_PYTHON)
  list(TRANSFORM test_environment APPEND :${PROJECT_BINARY_DIR}/python REGEX "^PYTHONPATH=")
  set(pytest ${Python_EXECUTABLE} -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_quern_test(python/threads ${pytest})
  add_quern_test(python/ranks
    ${MPIEXEC_EXECUTABLE} -n 3 --oversubscribe --bind-to none --timeout 570 ${pytest} -m "not alone")
endif()
