find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

add_custom_target(checks)

# One program per source folder, made of the folder of the same name here.
foreach(folder parsers schema mom_hook reconciler)
  add_executable(${folder}_tests)
  jobmeter_add_sources(${folder}_tests "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  target_include_directories(${folder}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(${folder}_tests PRIVATE JOBMETER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE ${folder} GTest::gmock GTest::gtest_main
                                                "${RAPIDCHECK_LIBRARY}")
  add_dependencies(checks ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

if(JOBMETER_FUZZ)
  file(GLOB fuzzers CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/fuzz/*_fuzzer.cpp")
  foreach(source IN LISTS fuzzers)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE reconciler mom_hook)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(checks ${name})
  endforeach()
endif()
