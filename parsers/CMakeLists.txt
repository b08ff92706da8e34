jobmeter_folder_library(parsers)
target_link_libraries(parsers PRIVATE Boost::headers)
jobmeter_inline_more(parsers parsers pbs slurm)
