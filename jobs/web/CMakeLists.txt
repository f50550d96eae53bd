# esbuild makes one script of the page's TypeScript, and needs no Node.js for that.
set(QUERN_WITH_WEB AUTO CACHE STRING "Build quern serve: ON, OFF, or AUTO if its libraries are found")
find_program(ESBUILD esbuild)
find_package(OpenSSL QUIET COMPONENTS Crypto)
find_package(httplib QUIET)
set(httplib httplib::httplib)
if(NOT httplib_FOUND)
  pkg_check_modules(httplib QUIET IMPORTED_TARGET cpp-httplib)
  set(httplib PkgConfig::httplib)
elseif(NOT HTTPLIB_IS_COMPILED)
  # As a header, it can do without TLS, compression and name lookups, and their libraries.
  set_target_properties(${httplib} PROPERTIES INTERFACE_COMPILE_DEFINITIONS "" INTERFACE_LINK_LIBRARIES "")
endif()

if(NOT QUERN_WITH_WEB OR NOT (ESBUILD AND OpenSSL_FOUND AND httplib_FOUND))
  if(QUERN_WITH_WEB AND NOT QUERN_WITH_WEB STREQUAL "AUTO")
    message(FATAL_ERROR "quern serve needs cpp-httplib, OpenSSL and esbuild")
  endif()
  add_library(quern_web STATIC no_web.cpp)
  target_link_libraries(quern_web PUBLIC quern_catalog)
  return()
endif()

file(GLOB page_sources CONFIGURE_DEPENDS page/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/main.js ${CMAKE_CURRENT_BINARY_DIR}/style.css)
add_custom_command(OUTPUT ${bundle} DEPENDS ${page_sources}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/page
  COMMAND ${ESBUILD} main.ts style.css --bundle --target=es2022 --log-level=error
    --outdir=${CMAKE_CURRENT_BINARY_DIR})

file(GLOB web_sources CONFIGURE_DEPENDS *.cpp api/*.cpp)
list(FILTER web_sources EXCLUDE REGEX "/no_web.cpp$")
add_library(quern_web STATIC ${web_sources})
target_link_libraries(quern_web PUBLIC quern_catalog PRIVATE
  ${httplib} OpenSSL::Crypto absl::time nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
# None of it is on a job's way, and it takes long to optimize.
target_compile_options(quern_web PRIVATE -O1)
target_compile_definitions(quern_web PRIVATE QUERN_PAGE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
if(httplib_VERSION VERSION_LESS 0.17)
  target_compile_definitions(quern_web PRIVATE QUERN_HTTPLIB_HAS_NO_LIMITS)
endif()
quern_unite_folders(quern_web)
set_source_files_properties(page.cpp PROPERTIES OBJECT_DEPENDS "${bundle}" SKIP_UNITY_BUILD_INCLUSION ON)
