# shellcheck shell=bash
# Sourced by the other scripts: installs the Debian packages that they need.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need_packages NAME...: installs those that are missing or, where it cannot, names them.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have your system's equivalents of:" >&2
    echo "  $*" >&2
    return 0
  fi
  local name missing=()
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
      missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Ask root to run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  local install=(install --no-install-recommends --no-remove "${missing[@]}")
  # A new libmunge-dev, for one, can pull in a newer munge, and an upgrade restarts a server.
  local upgrade='Inst (openssh-server|nginx[a-z-]*|postgresql-(common|[0-9]+)|munge|exim4-[a-z-]+) \['
  if [[ $(apt-get --simulate "${install[@]}") =~ $upgrade ]]; then
    echo "That would upgrade and restart ${BASH_REMATCH[1]}. Upgrade it yourself first." >&2
    return 1
  fi
  as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
    apt-get -y -qq "${install[@]}" >/dev/null
}

# Lists the units that need_servers has masked, so that a later call can finish for a killed one.
masked_units_file=/var/lib/misc/jobmeter-masked-units

is_masked() { [[ $(systemctl is-enabled "$1" 2>/dev/null) == masked ]]; }

# turn_off_new_servers UNIT...: also those in $masked_units_file that are still masked.
turn_off_new_servers() {
  trap '' HUP INT TERM
  local unit units=("$@")
  if [[ $(dpkg-query -W -f '${db:Status-Status} ') =~ half-|unpacked ]]; then
    echo "The servers in $masked_units_file stay masked, as finishing their installation would" \
      "start them. Run 'dpkg --configure -a' as root, and then this script again." >&2
    return 1
  fi
  for unit in $(<"$masked_units_file"); do
    if is_masked "$unit"; then as_root systemctl --quiet unmask "$unit" && units+=("$unit"); fi
  done
  # These fail for a unit that was never installed, and `stop` fails where systemd is not running.
  for unit in "${units[@]}"; do
    as_root systemctl disable "$unit" &>/dev/null || true
    as_root systemctl stop "$unit" &>/dev/null || true
  done
  as_root rm "$masked_units_file"
}

# need_servers 'PACKAGE PROGRAM_PATTERN UNIT...'...: installs each package whose program is missing.
# Debian would start and enable its units, so they are masked meanwhile, and disabled afterwards.
need_servers() (
  local server words unit servers=() units=() masked=()
  for server in "$@"; do
    read -ra words <<<"$server"
    if compgen -G "${words[1]}" >/dev/null; then continue; fi
    if systemctl --quiet is-active "${words[@]:2}" 2>/dev/null; then
      echo "${words[2]} is running, so ${words[0]} is not installed over it." >&2
      continue
    fi
    servers+=("${words[0]}")
    units+=("${words[@]:2}")
  done
  ((${#servers[@]})) || [[ -e $masked_units_file ]] || return 0
  if command -v apt-get >/dev/null && command -v systemctl >/dev/null && as_root true; then
    as_root touch "$masked_units_file"
    as_root chmod 644 "$masked_units_file"
    trap 'turn_off_new_servers "${masked[@]}"' EXIT
    trap 'exit 1' HUP INT TERM
    for unit in "${units[@]}"; do
      if ! is_masked "$unit"; then
        echo "$unit" | as_root tee -a "$masked_units_file" >/dev/null
        as_root systemctl --quiet mask "$unit"
      fi
      masked+=("$unit")
    done
  else
    echo "Installing ${servers[*]} may start them as system servers. The tests need none." >&2
  fi
  need_packages "${servers[@]}"
)

need_build_packages() {
  need_packages g++ cmake ninja-build libboost-dev libboost-program-options-dev libsqlite3-dev \
    libsqlitecpp-dev libspdlog-dev libfmt-dev libcctz-dev nlohmann-json3-dev libarchive-dev \
    libxxhash-dev rapidjson-dev zlib1g-dev libmunge-dev libmimalloc-dev libpoco-dev tzdata
}

# The tests start servers of their own, and need only the programs.
need_end_to_end_packages() {
  need_packages python3-pytest python3-pytest-xdist sqlite3 xz-utils bzip2 zstd openssh-client \
    iproute2 chromium chromium-driver python3-selenium poppler-utils lua5.1 strace openssl \
    weasyprint apache2-bin
  need_servers 'openssh-server /usr/sbin/sshd ssh.service ssh.socket' \
    'postgresql /usr/lib/postgresql/*/bin/initdb postgresql.service' \
    'nginx-light /usr/sbin/nginx nginx.service' 'munge /usr/sbin/munged munge.service' \
    'exim4-daemon-light /usr/sbin/sendmail exim4.service exim4-base.timer'
}

# Version 22 skips system headers, and so takes a third of the time. Not every system offers it.
clang_tidy_name() {
  if apt-cache show clang-tidy-22 &>/dev/null; then echo clang-tidy-22; else echo clang-tidy; fi
}

need_lint_packages() {
  need_packages git clang-format shellcheck flake8 mypy lua-check
  need_packages "$(clang_tidy_name)"
}
