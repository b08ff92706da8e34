# Nodes may have none of these libraries, so all are linked statically or used as headers.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_path(SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)

# Turns a file into a string literal that C++ can include as `name`.inc.
function(jobmeter_embed name file)
  file(READ "${file}" text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
jobmeter_embed(pbs_hook_source schedulers/pbs/hook.py)
jobmeter_embed(service_unit_source "${PROJECT_SOURCE_DIR}/packaging/systemd/jobmeter-node.service")

jobmeter_folder_library(mom_hook)
jobmeter_layers(mom_hook system protocol cgroups meters hardware config runs join service hooks setup
                schedulers/mom schedulers join_program)
jobmeter_precompile(mom_hook)
target_include_directories(mom_hook PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(mom_hook SYSTEM PRIVATE "${SPDLOG_INCLUDE_DIR}")
target_compile_definitions(mom_hook PRIVATE SPDLOG_FMT_EXTERNAL)
target_link_libraries(mom_hook PUBLIC common parsers schema nlohmann_json::nlohmann_json Boost::headers
                      PRIVATE Boost::program_options Threads::Threads ${CMAKE_DL_LIBS})

add_executable(jobmeter-node main.cpp)
target_link_libraries(jobmeter-node PRIVATE mom_hook)
# A debug build uses the shared libfmt, and two copies of libstdc++ do not mix.
if(NOT JOBMETER_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_link_options(jobmeter-node PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
endif()

# With no dynamic loader, nothing in a user's environment can bring code into this program.
# Sanitizers cannot be linked that way, so it goes without them.
add_executable(jobmeter-join join_program/main.cpp join/join.cpp protocol/client.cpp
                             schedulers/torque/starter.cpp)
target_include_directories(jobmeter-join PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/include"
                           $<TARGET_PROPERTY:common,INTERFACE_INCLUDE_DIRECTORIES>
                           $<TARGET_PROPERTY:parsers,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(jobmeter-join PRIVATE -fno-sanitize=all)
target_link_options(jobmeter-join PRIVATE -fno-sanitize=all -static -Wl,--gc-sections)
