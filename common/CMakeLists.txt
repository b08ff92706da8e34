jobmeter_folder_library(common)
target_link_libraries(common PRIVATE Boost::headers)
