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
set(headers_left_out)
if(NOT quern_has_MPI)
  set(headers_left_out PATTERN communicator.h EXCLUDE)
endif()
install(DIRECTORY framework/include/ io/include/ jobs/stocks/include/ TYPE INCLUDE
  ${headers_left_out})
install(EXPORT quernTargets NAMESPACE quern:: DESTINATION ${package_folder})
write_basic_package_version_file(quernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/quernConfig.cmake quernConfig.cmake @ONLY)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/quernConfig.cmake
  ${PROJECT_BINARY_DIR}/quernConfigVersion.cmake DESTINATION ${package_folder})

# The command describes itself. It is no launcher's task, even if the build is.
set(plain_quern ${CMAKE_COMMAND} -E env QUERN_NO_MPI=1 $<TARGET_FILE:quern>)
add_custom_command(OUTPUT quern.1 quern.bash DEPENDS quern
  COMMAND ${plain_quern} --man-page > quern.1
  COMMAND ${plain_quern} --bash-completion > quern.bash)
add_custom_target(quern_manual ALL DEPENDS quern.1 quern.bash)
install(FILES ${PROJECT_BINARY_DIR}/quern.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/quern.bash RENAME quern
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs examples hpc TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES README.md LICENSE TYPE DOC)
