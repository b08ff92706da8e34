find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)

jobmeter_folder_library(schema)
jobmeter_inline_more(schema schema)
target_link_libraries(schema PRIVATE nlohmann_json::nlohmann_json)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # RapidJSON 1.1 has an unused function that does not compile, which Clang 19 and later notice.
  target_compile_options(schema PRIVATE -fdelayed-template-parsing -Wno-unknown-warning-option
                         -Wno-delayed-template-parsing-in-cxx20)
endif()
if(JOBMETER_SANITIZE)
  # RapidJSON 1.1 adds to a null pointer to see whether its stack has room.
  target_compile_options(schema PRIVATE -fno-sanitize=pointer-overflow)
endif()

# The SQL files are compiled in, in the order of their names.
foreach(kind migrations views)
  file(GLOB files CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${kind}/*.sql")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(literals "")
  foreach(file IN LISTS files)
    file(READ "${file}" sql)
    string(APPEND literals "R\"sql(${sql})sql\",\n")
  endforeach()
  file(CONFIGURE OUTPUT "${kind}.inc" CONTENT "@literals@" @ONLY)
endforeach()
target_include_directories(schema PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
