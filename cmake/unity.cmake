# Unless CMAKE_UNITY_BUILD is off, each folder's sources are compiled as one unit, in well under
# half the time. So private names must differ within a folder.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)  # An enclosing project's own targets do not see this.
endif()

function(quern_unite_folders target)
  get_target_property(sources ${target} SOURCES)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    file(STRINGS ${source} includes_itself REGEX "foreach_target\\.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
