# What quern's libraries link. Both the build and the installed package include it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
enable_language(C)  # FindHDF5 compiles a C program.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# The clients of databases are optional. An installed package asks for those that it was built with.
if(NOT DEFINED QUERN_DATABASES)
  set(QUERN_DATABASES sqlite3 libmariadb odbc CACHE STRING "The clients to use if they are found")
endif()
set(quern_databases)
foreach(client ${QUERN_DATABASES})
  string(REPLACE odbc "odbc;odbcinst" modules ${client})
  pkg_check_modules(${client} IMPORTED_TARGET ${modules})
  if(${client}_FOUND)
    list(APPEND quern_databases ${client})
  endif()
endforeach()

# Debian's cctz has neither a CMake package nor a pkg-config file.
if(NOT TARGET cctz::cctz)
  find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h REQUIRED)
  find_library(CCTZ_LIBRARY cctz REQUIRED)
  add_library(cctz::cctz UNKNOWN IMPORTED)
  set_target_properties(cctz::cctz PROPERTIES
    IMPORTED_LOCATION ${CCTZ_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${CCTZ_INCLUDE_DIR})
endif()
