quern_add_layer(files SEES connector LIBRARIES
  Iconv::Iconv PkgConfig::isal PkgConfig::libarchive PkgConfig::libdeflate PkgConfig::xxhash PkgConfig::zstd)
quern_add_layer(common SEES files LIBRARIES absl::time)
target_include_directories(quern_headers_common INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)
quern_add_layer(framing SEES common)
quern_add_layer(typing SEES common)

# A layer whose add_NAME_formats joins the registry. Further arguments go to quern_add_layer.
macro(quern_add_format folder)
  quern_add_layer(${folder} ${ARGN} SEES common)
  get_filename_component(format ${folder} NAME)
  string(APPEND format_declarations "void add_${format}_formats(Formats& formats);\n")
  string(APPEND format_calls "  add_${format}_formats(formats);\n")
endmacro()

set(clients ${quern_databases})
list(TRANSFORM clients PREPEND PkgConfig::)
if(quern_has_HDF5)
  set(hdf5_layer LIBRARIES HDF5::HDF5 PkgConfig::isal PkgConfig::libdeflate)
  if(quern_has_MPI)
    list(APPEND hdf5_layer MPI::MPI_CXX)  # The hdf5.h of a parallel build needs it.
  endif()
  set(table_layer LIBRARIES nlohmann_json::nlohmann_json)
  set(front_layer WITHOUT no_hdf5.cpp)
else()
  # What tells such inputs from text stays, so that they are refused by name.
  set(hdf5_layer ONLY format.cpp)
  set(table_layer ONLY format.cpp folder.cpp seal.cpp)
endif()

quern_add_format(formats/database LIBRARIES ${clients})
quern_add_format(table SEES api hdf5 ${table_layer} LIBRARIES PkgConfig::xxhash)
quern_add_format(formats/records SEES framing)
quern_add_format(formats/hdf5 ${hdf5_layer})
quern_add_format(formats/bloomberg)
quern_add_format(formats/json SEES framing typing LIBRARIES hwy::hwy simdjson::simdjson)
quern_add_format(formats/parquet LIBRARIES absl::strings absl::time hwy::hwy PkgConfig::brotli
  PkgConfig::libdeflate PkgConfig::lz4 PkgConfig::thrift PkgConfig::zstd simdjson::simdjson)
quern_add_format(formats/text SEES framing LIBRARIES simdjson::simdjson)
quern_add_format(formats/pretty)
quern_add_format(formats/csv SEES typing LIBRARIES hwy::hwy)
quern_add_layer(formats/arrow SEES common)  # Rows in memory, which no name stands for.
configure_file(format_list.h.in generated/format_list.h @ONLY)

foreach(client ${quern_databases})
  string(TOUPPER ${client} name)
  target_compile_definitions(quern_layer_database PRIVATE QUERN_HAS_${name})
endforeach()

quern_add_layer(front SEES table database arrow sql LIBRARIES tomlplusplus::tomlplusplus ${front_layer})
quern_add_library(io)
target_link_libraries(quern_io PUBLIC quern::framework)
