jobmeter_folder_library(parsers)
target_link_libraries(parsers PRIVATE Boost::headers)
jobmeter_inline_more(parsers parsers pbs slurm)

if(JOBMETER_SANITIZE)
  # RapidJSON 1.1 adds to a null pointer to see whether its stack has room.
  target_compile_options(parsers PRIVATE -fno-sanitize=pointer-overflow)
endif()
