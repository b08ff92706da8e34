find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

# One program per source folder, made of the folder of the same name here.
foreach(folder parsers schema mom_hook reconciler)
  if(NOT TARGET ${folder} OR NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
    continue()
  endif()
  add_executable(${folder}_tests)
  jobmeter_add_sources(${folder}_tests "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  target_include_directories(${folder}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_definitions(${folder}_tests PRIVATE JOBMETER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE ${folder} GTest::gmock GTest::gtest_main
                                                "${RAPIDCHECK_LIBRARY}")
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
