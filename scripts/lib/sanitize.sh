# shellcheck shell=bash
# Sourced: the builds that have the unit tests.
. scripts/lib/packages.sh

# configure_for_tests FOLDER [CMAKE ARGUMENT...]
configure_for_tests() {
  need_build_packages
  need_packages clang libclang-rt-dev mold libgtest-dev libgmock-dev librapidcheck-dev
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold -DJOBMETER_WERROR=ON \
    -DJOBMETER_TESTS=ON "${@:2}" >/dev/null
}

# configure_with_sanitizers FOLDER [CMAKE ARGUMENT...]
configure_with_sanitizers() {
  configure_for_tests "$@" -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only -DJOBMETER_SANITIZE=ON
}

# The programs, unit tests and fuzzers under ASan and UBSan, in build-sanitize/.
build_with_sanitizers() {
  configure_with_sanitizers build-sanitize
  cmake --build build-sanitize --parallel "$(nproc)"
}

# `jobmeter` under ThreadSanitizer, in build-threads/. The node's programs start no threads.
build_with_thread_sanitizer() {
  configure_for_tests build-threads -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only \
    -DJOBMETER_SANITIZE_THREADS=ON
  cmake --build build-threads --parallel "$(nproc)" --target jobmeter
}
