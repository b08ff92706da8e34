# Adds every .cpp file below `directory` to `target`, except each program's main.cpp.
function(jobmeter_add_sources target directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${directory}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${JOBMETER_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    get_filename_component(subfolder "${source}" DIRECTORY)
    get_filename_component(group "${subfolder}" NAME)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# Parses the headers that nearly every file of `target` needs, and any that are named, only once.
function(jobmeter_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
                            <optional> <set> <string> <vector> <fmt/format.h> ${ARGN})
endfunction()

# Makes the current folder a library. Its include path holds that folder alone, so a header of a
# folder that it does not link is not found.
function(jobmeter_folder_library name)
  add_library(${name} STATIC)
  jobmeter_add_sources(${name} "${CMAKE_CURRENT_SOURCE_DIR}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/include")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/include/${name}"
       SYMBOLIC)
  target_include_directories(${name} PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/include")
  # The compiled libfmt builds faster, but nodes and the rpms' systems may not have it.
  if(CMAKE_BUILD_TYPE STREQUAL "Debug" OR (name STREQUAL "reconciler" AND NOT JOBMETER_CONDA_PREFIX))
    target_link_libraries(${name} PUBLIC fmt::fmt)
  elseif(name MATCHES "^(reconciler|mom_hook)$")
    target_link_libraries(${name} PUBLIC fmt::fmt-header-only)
  else()
    target_link_libraries(${name} PRIVATE fmt::fmt-header-only)
  endif()
endfunction()

# Makes the build of the current folder's library fail unless each of its subfolders includes only
# itself and those named before it. See check_includes.cmake.
function(jobmeter_layers name)
  add_custom_target(${name}-includes VERBATIM
                    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}" "-DLAYERS=${ARGN}"
                            -P "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake")
  add_dependencies(${name} ${name}-includes)
endfunction()
