# A library is made of layers, a folder each. A layer's include path holds links to the folders that
# it may use and to no others, so an include against the direction fails to compile.

# quern_add_layer(FOLDER [SEES layers...] [LIBRARIES targets...] [WITHOUT files... | ONLY files...])
# It also sees what those layers see, and the public headers of its library.
function(quern_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SEES;LIBRARIES;WITHOUT;ONLY")
  cmake_path(GET folder FILENAME name)
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)

  list(TRANSFORM layer_SEES PREPEND quern_headers_)
  add_library(quern_headers_${name} INTERFACE)
  target_include_directories(quern_headers_${name} INTERFACE
    ${view} ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(quern_headers_${name} INTERFACE ${layer_SEES})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM layer_WITHOUT PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/)
  list(REMOVE_ITEM sources "" ${layer_WITHOUT})
  if(layer_ONLY)
    list(TRANSFORM layer_ONLY PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE sources)
  endif()
  add_library(quern_layer_${name} OBJECT ${sources})
  target_link_libraries(quern_layer_${name} PRIVATE quern_headers_${name} fmt::fmt ${layer_LIBRARIES})
  quern_unite_folders(quern_layer_${name})
  set_property(DIRECTORY APPEND PROPERTY QUERN_OBJECTS $<TARGET_OBJECTS:quern_layer_${name}>)
  set_property(DIRECTORY APPEND PROPERTY QUERN_LIBRARIES ${layer_LIBRARIES})
endfunction()

# The static library quern::NAME, of all layers in the current directory.
function(quern_add_library name)
  get_property(objects DIRECTORY PROPERTY QUERN_OBJECTS)
  get_property(libraries DIRECTORY PROPERTY QUERN_LIBRARIES)
  list(REMOVE_DUPLICATES libraries)
  add_library(quern_${name} STATIC ${objects})
  add_library(quern::${name} ALIAS quern_${name})
  set_target_properties(quern_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(quern_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(quern_${name} PRIVATE fmt::fmt ${libraries})
endfunction()
