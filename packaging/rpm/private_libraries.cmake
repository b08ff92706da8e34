# The server rpm carries every library but glibc in /usr/lib/jobmeter, with its licence.

# The environment has GNU libiconv, whose header hides that of glibc.
target_link_libraries(reconciler INTERFACE z bz2 lzma lz4 zstd iconv)

# An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
target_link_options(jobmeter PRIVATE -Wl,--disable-new-dtags)
set_target_properties(jobmeter PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/jobmeter")
# The compiler adds this path by itself. CMake strips it on installing only if it knows of it.
set_target_properties(jobmeter jobmeter-node PROPERTIES BUILD_RPATH "${JOBMETER_CONDA_PREFIX}/lib")

set(private "${CMAKE_CURRENT_BINARY_DIR}/private")
add_custom_target(private-libraries ALL DEPENDS jobmeter VERBATIM
                  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/rpm/collect-libraries"
                          $<TARGET_FILE:jobmeter> "${JOBMETER_CONDA_PREFIX}" "${private}")
install(DIRECTORY "${private}/" DESTINATION lib/jobmeter COMPONENT server_system EXCLUDE_FROM_ALL)
