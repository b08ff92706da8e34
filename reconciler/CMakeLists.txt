find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 3.26 REQUIRED)
find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(POCO_NET_LIBRARY PocoNet REQUIRED)  # For MIME.
find_library(POCO_FOUNDATION_LIBRARY PocoFoundation REQUIRED)
find_file(MUNGE_HEADER munge.h REQUIRED)  # The library itself is loaded at run time.

jobmeter_folder_library(reconciler)
jobmeter_layers(reconciler model figures billing analysis imports schedulers store reading charging
                loading answers output actions web commands)
jobmeter_precompile(reconciler)
target_link_libraries(reconciler PUBLIC common parsers schema
                      Boost::program_options LibArchive::LibArchive ZLIB::ZLIB
                      "${SQLITECPP_LIBRARY}" SQLite::SQLite3 "${CCTZ_LIBRARY}"
                      "${POCO_NET_LIBRARY}" "${POCO_FOUNDATION_LIBRARY}"
                      nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

add_executable(jobmeter main.cpp)
target_link_libraries(jobmeter PRIVATE reconciler)

# A reconcile's threads free what other threads allocated, which the C library's allocator is slow at.
# This one saves a first load a tenth of its time.
find_library(MIMALLOC_LIBRARY mimalloc)
if(MIMALLOC_LIBRARY AND NOT JOBMETER_SANITIZE AND NOT JOBMETER_SANITIZE_THREADS AND NOT JOBMETER_CONDA_PREFIX)
  target_link_libraries(jobmeter PRIVATE "${MIMALLOC_LIBRARY}")
endif()
