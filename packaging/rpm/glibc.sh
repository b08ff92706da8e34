# shellcheck shell=bash disable=SC2034
# The names of the libraries that make up glibc.
glibc_libraries='^(libc|libm|libdl|librt|libpthread|ld-linux-x86-64)\.so'
