file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(quern_io STATIC ${sources})
add_library(quern::io ALIAS quern_io)
target_include_directories(quern_io
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(quern_io
  PUBLIC quern::framework
  PRIVATE fmt::fmt hwy::hwy Iconv::Iconv PkgConfig::libdeflate PkgConfig::xxhash PkgConfig::zstd
    tomlplusplus::tomlplusplus ZLIB::ZLIB nlohmann_json::nlohmann_json HDF5::HDF5 MPI::MPI_CXX)
foreach(client ${quern_databases})
  string(TOUPPER ${client} name)
  target_link_libraries(quern_io PRIVATE PkgConfig::${client})
  set_property(SOURCE sql/sqlite_client.cpp sql/mysql_client.cpp sql/odbc_client.cpp
    sql/odbc_statement.cpp APPEND PROPERTY COMPILE_DEFINITIONS QUERN_HAS_${name})
endforeach()
quern_unite_folders(quern_io)
