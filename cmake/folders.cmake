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

# Makes the current folder a library. Its include path holds that folder alone, so a header of a
# folder that it does not link is not found.
function(jobmeter_folder_library name)
  add_library(${name} STATIC)
  jobmeter_add_sources(${name} "${CMAKE_CURRENT_SOURCE_DIR}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/include")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/include/${name}"
       SYMBOLIC)
  target_include_directories(${name} PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/include")
  # What ships needs no libfmt on the machine. The tests use it, as that compiles faster.
  target_link_libraries(${name} PUBLIC
                        $<IF:$<BOOL:${JOBMETER_SANITIZE}>,fmt::fmt,fmt::fmt-header-only>)
endfunction()
