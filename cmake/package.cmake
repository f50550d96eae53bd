# `cpack` in the build folder makes a Debian package of what `cmake --install` gives.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The quern developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MapReduce over big CSV files, on threads and on MPI ranks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The quern command, and the C++ libraries behind it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_STRIP_FILES ON)

# The libraries are static, so a program that links them needs all that the build did.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/hpc/setup.sh --list
  OUTPUT_VARIABLE build_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS "${build_packages}")
include(CPack)
