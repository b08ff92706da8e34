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

# The programs, unit tests and fuzzers under ASan and UBSan, in build-sanitize/.
build_with_sanitizers() {
  configure_for_tests build-sanitize -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only \
    -DJOBMETER_SANITIZE=ON -DJOBMETER_FUZZ=ON
  cmake --build build-sanitize --parallel "$(nproc)"
}
