# shellcheck shell=bash
# Sourced by the scripts that boot guests.

# find_kernel FOLDER: sets KERNEL, unless it is set, to Debian's. That is downloaded to FOLDER once.
find_kernel() {
  [[ ! ${KERNEL:-} ]] || return 0
  if [[ ! -d $1/boot ]]; then
    local package
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2; exit }')
    (cd "$1" && apt-get download -qq "$package" 2>/dev/null &&
      dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards './boot/vmlinuz-*' && rm ./*.deb)
  fi
  KERNEL=$(echo "$1"/boot/vmlinuz-*)
}
