jobmeter_folder_library(common)
target_link_libraries(common PRIVATE parsers Boost::headers)
