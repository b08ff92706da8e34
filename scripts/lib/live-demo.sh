#!/usr/bin/env bash
# Runs a job that escapes its session under the real prologue and epilogue, and shows what each way
# of counting makes of it. This script stands in for MOM. Usage, as root: live-demo.sh BUILD_DIR
set -euo pipefail
export LC_ALL=C

build_dir=$(realpath "$1")
mount_point=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
[[ $mount_point ]] ||
  mount_point=$(awk '$3 == "cgroup" && $4 ~ /cpuacct/ { print $2; exit }' /proc/mounts)
cgroup=$mount_point/demo-$$
if [[ ! $mount_point ]] || ! mkdir "$cgroup" 2>/dev/null; then
  echo "No cgroup can be made here, so the live job is left out."
  exit 0
fi
work=$(mktemp -d)

clean_up() {
  cat "$cgroup"/*/cgroup.procs 2>/dev/null | xargs -r kill -KILL || true
  sleep 0.1
  find "$cgroup" -depth -type d -exec rmdir {} +
  rm -rf "$work"
}
trap clean_up EXIT

mkdir "$work/mom_priv"
echo $$ >"$work/mom_priv/mom.lock"
echo demo >"$work/nodes"
cat >"$work/node.conf" <<END
scheduler_home = $work
state_dir = $work/state
records_dir = $work/records
cgroup_parent = $cgroup
log_file = $work/log
END

# Burns three seconds of CPU by its own count, and reports that count in ticks.
cat >"$work/solver" <<'END'
ticks=0
while ((ticks < 3 * $(getconf CLK_TCK))); do
  for ((i = 0; i < 20000; i++)); do :; done
  read -ra stat </proc/$$/stat
  ticks=$((stat[13] + stat[14] + stat[15] + stat[16]))
done
echo $ticks >"$1"
END

# Like many launchers, the job starts its solver as a daemon and waits to hear from it.
mkfifo "$work/pipe"
cat >"$work/job" <<END
"$build_dir/jobmeter-node" --config "$work/node.conf" prologue 1.demo root root demo
setsid --fork bash "$work/solver" "$work/pipe"
cat "$work/pipe" >"$work/true-ticks"
END

# What MOM does: add up the CPU time of the processes that are in the job's session.
session_ticks() {
  { cat /proc/[0-9]*/stat 2>/dev/null || true; } | sed 's/.*) //' |
    awk -v session="$1" '$4 == session { sum += $12 + $13 + $14 + $15 } END { print sum + 0 }'
}

echo "Running a job whose solver leaves the job's session ..."
PBS_NODENUM=0 PBS_NODEFILE=$work/nodes setsid bash "$work/job" &
job=$!
polled_ticks=0
while kill -0 "$job" 2>/dev/null; do
  ticks=$(session_ticks "$job")
  ((ticks <= polled_ticks)) || polled_ticks=$ticks
  sleep 0.5
done
wait "$job"
"$build_dir/jobmeter-node" --config "$work/node.conf" epilogue 1.demo root root demo

if ! measured_usec=$(grep -hoP '"cpu_usec":\K[0-9]+' "$work"/records/*/*.jsonl); then
  cat "$work/log" >&2
  exit 1
fi
awk -v hz="$(getconf CLK_TCK)" -v truth="$(<"$work/true-ticks")" -v polled="$polled_ticks" \
  -v measured="$measured_usec" 'BEGIN {
    printf "\n%-14s %8s %16s %10s\n", "", "true", "session-polled", "measured"
    printf "%-14s %8.2f %16.2f %10.2f\n", "CPU seconds", truth / hz, polled / hz, measured / 1e6
  }'
