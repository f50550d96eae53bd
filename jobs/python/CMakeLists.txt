# The package as it is imported: in a wheel, or in the folder `python` of the build.
file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(quern_python NO_EXTRAS ${binding_sources})
target_link_libraries(quern_python PRIVATE quern_catalog)
# With a RUNPATH, a conda environment's Python would load the system's older libstdc++ for this
# module, and could then import none of its own packages.
target_link_options(quern_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
# All but the copying of values runs once for a job, and takes long to optimize.
target_compile_options(quern_python PRIVATE -O1)
quern_unite_folders(quern_python)
set(package ${PROJECT_BINARY_DIR}/python/quern)
set_target_properties(quern_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS quern_python DESTINATION quern)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/quern quern/*.py*)
  foreach(module ${modules} py.typed)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/quern/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
