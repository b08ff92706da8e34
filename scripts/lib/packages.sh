# shellcheck shell=bash
# Sourced by the other scripts: installs the Debian packages that they need.

# need_packages NAME...: installs those that are missing or, where it cannot, names them.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have your system's equivalents of:" >&2
    echo "  $*" >&2
    return 0
  fi
  local name missing=() as_root=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Ask root to run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  for name in "${missing[@]}"; do
    case $name in
    openssh-server | postgresql | nginx-light | munge)
      echo "$name starts a system server. CONTRIBUTING.md says how to turn it off." >&2
      ;;
    esac
  done
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
  need_packages g++ cmake ninja-build libboost-dev libboost-program-options-dev libsqlite3-dev \
    libsqlitecpp-dev libspdlog-dev libfmt-dev libcctz-dev nlohmann-json3-dev libarchive-dev \
    libxxhash-dev rapidjson-dev zlib1g-dev libmunge-dev libmimalloc-dev tzdata
}

# The tests start servers of their own, and do not use those that Debian starts for the system.
need_end_to_end_packages() {
  need_packages python3-pytest python3-pytest-xdist sqlite3 xz-utils bzip2 zstd openssh-server \
    openssh-client iproute2 chromium chromium-driver python3-selenium poppler-utils lua5.1 strace
  need_packages postgresql nginx-light openssl munge
}

# Version 22 skips system headers, and so takes a third of the time. Not every system offers it.
clang_tidy_name() {
  if apt-cache show clang-tidy-22 &>/dev/null; then echo clang-tidy-22; else echo clang-tidy; fi
}

need_lint_packages() {
  need_packages git clang-format shellcheck flake8 mypy lua-check
  need_packages "$(clang_tidy_name)"
}
