set(QUERN_DATABASES "@quern_databases@")
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/quernTargets.cmake)
