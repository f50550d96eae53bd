file(GLOB stocks_sources CONFIGURE_DEPENDS stocks/*.cpp)
add_library(quern_stocks STATIC ${stocks_sources})
add_library(quern::stocks ALIAS quern_stocks)
target_include_directories(quern_stocks
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/stocks/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quern_stocks PUBLIC quern::io PRIVATE fmt::fmt)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(quern ${cli_sources})
target_include_directories(quern PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quern PRIVATE quern::stocks CLI11::CLI11 fmt::fmt tomlplusplus::tomlplusplus)
pkg_check_modules(libedit IMPORTED_TARGET libedit)  # for the shell of `quern sql`
if(libedit_FOUND)
  target_link_libraries(quern PRIVATE PkgConfig::libedit)
  target_compile_definitions(quern PRIVATE QUERN_HAS_LIBEDIT)
endif()
set_target_properties(quern PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 and toml++ run once, and take long to optimize.
set_source_files_properties(cli/arguments.cpp cli/config.cpp PROPERTIES COMPILE_OPTIONS -O1)
quern_unite_folders(quern_stocks)
quern_unite_folders(quern)
