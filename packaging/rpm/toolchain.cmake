# Builds for glibc 2.17 with the conda-forge environment in JOBMETER_CONDA_PREFIX.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES JOBMETER_CONDA_PREFIX)
set(conda_lib "${JOBMETER_CONDA_PREFIX}/lib")
set(CMAKE_CXX_COMPILER "${JOBMETER_CONDA_PREFIX}/bin/x86_64-conda-linux-gnu-g++")

# Boost, fmt, spdlog, cctz and the JSON libraries come from this system, behind the old glibc's headers.
set(CMAKE_CXX_FLAGS_INIT "-isystem ${JOBMETER_CONDA_PREFIX}/include -idirafter /usr/include")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${conda_lib} -Wl,-rpath-link,${conda_lib}")
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(Boost_USE_STATIC_LIBS ON)
set(CMAKE_PREFIX_PATH "${JOBMETER_CONDA_PREFIX}" /usr)

# The shared libarchive would bring OpenSSL and libxml2, which decompression does not need.
set(LibArchive_LIBRARY "${conda_lib}/libarchive.a" CACHE FILEPATH "")
