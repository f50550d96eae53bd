# `cmake --install` gives the command, and a package whose target quern::quern is all the libraries.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(quern_all INTERFACE)
add_library(quern::quern ALIAS quern_all)
target_link_libraries(quern_all INTERFACE quern::stocks)
set_target_properties(quern_all PROPERTIES EXPORT_NAME quern)
foreach(library framework io stocks)
  set_target_properties(quern_${library} PROPERTIES EXPORT_NAME ${library})
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/quern)
install(TARGETS quern)
install(TARGETS quern_all quern_framework quern_io quern_stocks EXPORT quernTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY framework/include/ io/include/ jobs/stocks/include/ TYPE INCLUDE)
install(EXPORT quernTargets NAMESPACE quern:: DESTINATION ${package_folder})
write_basic_package_version_file(quernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/quernConfig.cmake quernConfig.cmake @ONLY)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/quernConfig.cmake
  ${PROJECT_BINARY_DIR}/quernConfigVersion.cmake DESTINATION ${package_folder})
