# shellcheck shell=bash
# Sourced: the build in build-sanitize/, which has the unit tests and fuzzers under ASan and UBSan.
. scripts/lib/packages.sh

configure_with_sanitizers() {
  need_build_packages
  need_packages clang libclang-rt-dev libgtest-dev libgmock-dev librapidcheck-dev
  cmake -S . -B build-sanitize -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only -DJOBMETER_WERROR=ON \
    -DJOBMETER_TESTS=ON -DJOBMETER_SANITIZE=ON -DJOBMETER_FUZZ=ON >/dev/null
}

build_with_sanitizers() {
  configure_with_sanitizers
  cmake --build build-sanitize --parallel "$(nproc)" --target checks
}
