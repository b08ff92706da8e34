jobmeter_folder_library(parsers)
target_link_libraries(parsers PRIVATE Boost::headers)
