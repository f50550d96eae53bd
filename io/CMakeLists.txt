file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(quern_has_HDF5)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/no_hdf5.cpp)
else()
  # What tells a table from a folder of text stays, so that a table is refused by name.
  file(GLOB_RECURSE needing_hdf5 hdf5/*.cpp table/*.cpp)
  list(FILTER needing_hdf5 EXCLUDE REGEX "/table/(folder|seal)\\.cpp$")
  list(REMOVE_ITEM sources ${needing_hdf5})
endif()
add_library(quern_io STATIC ${sources})
add_library(quern::io ALIAS quern_io)
target_include_directories(quern_io
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(quern_io
  PUBLIC quern::framework
  PRIVATE fmt::fmt hwy::hwy Iconv::Iconv PkgConfig::libdeflate PkgConfig::xxhash PkgConfig::zstd
    tomlplusplus::tomlplusplus ZLIB::ZLIB nlohmann_json::nlohmann_json)
if(quern_has_HDF5)
  target_link_libraries(quern_io PRIVATE HDF5::HDF5)
endif()
if(quern_has_HDF5 AND quern_has_MPI)
  target_link_libraries(quern_io PRIVATE MPI::MPI_CXX)  # The hdf5.h of a parallel build needs it.
endif()
foreach(client ${quern_databases})
  string(TOUPPER ${client} name)
  target_link_libraries(quern_io PRIVATE PkgConfig::${client})
  set_property(SOURCE sql/sqlite_client.cpp sql/mysql_client.cpp sql/odbc_client.cpp
    sql/odbc_statement.cpp APPEND PROPERTY COMPILE_DEFINITIONS QUERN_HAS_${name})
endforeach()
quern_unite_folders(quern_io)
