#!/bin/bash
# The guest's only process. It sets up cgroups as systemd would, and then stands in for MOM.
# shellcheck disable=SC2317  # The functions are called through `check` and `job`.
export PATH=/bin
/bin/busybox --install -s /bin 2>/dev/null
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
chmod 1777 /tmp
printf '\nguest: Linux %s, cgroup %s\n' "$(uname -r)" "$LAYOUT"
printf 'root:x:0:0::/:/bin/bash\nalice:x:500:500::/:/bin/bash\n' >/etc/passwd
as_alice=(setpriv --reuid=500 --regid=500 --clear-groups)
cg=/sys/fs/cgroup

if [[ $LAYOUT == v2 ]]; then
  mount -t cgroup2 cgroup2 $cg
  echo '+cpu +cpuset +memory +pids' >$cg/cgroup.subtree_control
  hierarchies=("$cg")
else
  mount -t tmpfs tmpfs $cg
  hierarchies=()
  for controllers in cpu,cpuacct cpuset memory pids; do
    mkdir "$cg/$controllers"
    mount -t cgroup -o "$controllers" cgroup "$cg/$controllers"
    hierarchies+=("$cg/$controllers")
  done
  echo 1 >$cg/cpuset/cgroup.clone_children
  if [[ $LAYOUT == hybrid ]]; then
    mkdir $cg/unified
    mount -t cgroup2 cgroup2 $cg/unified
    hierarchies+=("$cg/unified")
  fi
fi

# limit NAME CPU PROCESSES: a cgroup with that one CPU, half of its time, and 32 MB.
limit() {
  local hierarchy
  for hierarchy in "${hierarchies[@]}"; do mkdir -p "$hierarchy/$1"; done
  if [[ $LAYOUT == v2 ]]; then
    [[ $1 != */* ]] || echo '+cpu +cpuset +memory +pids' >"$cg/${1%/*}/cgroup.subtree_control"
    echo "$2" >"$cg/$1/cpuset.cpus"
    echo "$3" >"$cg/$1/pids.max"
    echo 32M >"$cg/$1/memory.max"
    echo 50000 100000 >"$cg/$1/cpu.max"
  else
    echo "$2" >"$cg/cpuset/$1/cpuset.cpus"
    echo "$3" >"$cg/pids/$1/pids.max"
    echo 32M >"$cg/memory/$1/memory.limit_in_bytes"
    echo 50000 >"$cg/cpu,cpuacct/$1/cpu.cfs_quota_us"
  fi
}

enter() {
  local hierarchy
  for hierarchy in "${hierarchies[@]}"; do echo $BASHPID >"$hierarchy/$1/cgroup.procs"; done
}

# Prints which limits a process meets, and notes the CPU time that it took to find out.
cat >/bin/probe <<'END'
#!/bin/bash
cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
memory=limited
! dd if=/dev/zero of=/dev/null bs=40M count=1 2>/dev/null || memory=free
busybox sh -c 'for i in $(seq 30); do read line </tmp/never & echo $!; done' >/tmp/pids$$ 2>/dev/null
mapfile -t pids </tmp/pids$$
ticks=0
for pid in "${pids[@]}"; do
  read -ra stat </proc/$pid/stat
  ((ticks += stat[13] + stat[14]))
done
kill "${pids[@]}"
processes=free
((${#pids[@]} == 30)) || processes=limited
share=$(setsid bash -c 'TIMEFORMAT=%P; time for ((i = 0; i < 10000; i++)); do :; done' 2>&1)
time=free
((${share%.*} > 65)) || time=limited
read -ra stat </proc/$$/stat
echo $((ticks + stat[13] + stat[14] + stat[15] + stat[16])) >/tmp/ticks
echo "cpus=$cpus memory=$memory processes=$processes time=$time"
END
chmod 755 /bin/probe
mkfifo -m 666 /tmp/never

mkdir -p /mom/mom_priv /etc/jobmeter
printf '%s\n' scheduler_home=/mom log_file=/tmp/log ssh_route=yes task_route=yes >/etc/jobmeter/node.conf
jobmeter-node serve &
limit mom 1 20
limit login 0 100
moms_limits='cpus=1 memory=limited processes=limited time=limited'
others_limits='cpus=0 memory=limited processes=free time=limited'

# Each starts a probe in one way, as a child of MOM.
job() (
  jobmeter-node prologue "$1" alice
  exec "${as_alice[@]}" probe
)
task() (
  PBS_JOBID=$1 exec "${as_alice[@]}" jobmeter-join probe
)
ssh_session() (
  enter login
  PAM_TYPE=open_session PAM_USER=alice jobmeter-join --pam
  exec "${as_alice[@]}" probe
)
job_in_schedulers_cgroup() (
  enter "$2"
  jobmeter-node prologue "$1" alice
  exec "${as_alice[@]}" probe
)
pbs_task() (
  launched=$BASHPID
  jobmeter-node pbs-hook launch "$1" alice 1 $launched first
  sleep 3 && jobmeter-node sample # Must not take the wait for a job that has left its cgroup.
  enter "$2" # As pbs_cgroups does, in a hook that comes after ours.
  exec "${as_alice[@]}" probe
)

failures=0
# check WHAT LIMITS FUNCTION JOB_ID [ARGUMENT]: the probe meets those limits, and is measured.
check() {
  local what=$1 expected=$2 job_id=$4 record usec true_usec
  "${@:3}" >/tmp/met 2>/dev/null
  jobmeter-node epilogue "$job_id" alice
  sleep 1
  record=$(cat /var/lib/jobmeter/records/*/* | grep "\"$job_id\"")
  usec=${record#*\"cpu_usec\":} usec=${usec%%,*}
  true_usec=$(($(</tmp/ticks) * 10000))
  # The probe counts in ticks and cannot count its own end, which is long under emulation.
  if [[ $(</tmp/met) == "$expected" && $record != *\"gaps\"* ]] &&
    ((usec > true_usec * 8 / 10 && usec < true_usec * 12 / 10 + 500000)); then
    echo "ok: $what keeps its limits and is measured ($usec of $true_usec us)"
  else
    echo "FAILED: $what met $(</tmp/met), used $true_usec us; $record"
    ((++failures))
  fi
}

mom() {
  enter mom
  echo $BASHPID >/mom/mom_priv/mom.lock
  until [[ -S /run/jobmeter/node.sock ]]; do sleep 0.2; done
  sleep 2

  check 'a job' "$moms_limits" job 1.head
  jobmeter-node prologue.parallel 2.head alice
  check 'a spawned task' "$moms_limits" task 2.head
  jobmeter-node prologue.parallel 3.head alice
  check 'an ssh session' "$others_limits" ssh_session 3.head

  local torque=torque/4.head pbs=pbs_jobs.service/jobid/5.head
  [[ $LAYOUT != v2 ]] || pbs=pbs_jobs.service/jobs/5
  limit $torque 0 100
  check "a job in Torque's cgroup" "$others_limits" job_in_schedulers_cgroup 4.head $torque
  jobmeter-node pbs-hook begin 5.head alice 1 0 first
  if [[ $LAYOUT == v2 ]]; then
    mkdir $cg/pbs_jobs.service
    echo '+cpu +cpuset +memory +pids' >$cg/pbs_jobs.service/cgroup.subtree_control
  elif [[ $LAYOUT == hybrid ]]; then
    unset 'hierarchies[-1]' # pbs_cgroups knows only v1.
  fi
  limit $pbs 0 100
  check "a task in PBS's cgroup" "$others_limits" pbs_task 5.head $pbs

  sleep 4
  jobmeter-node sample
  if [[ $(find $cg -name 'jobmeter-*') ]]; then
    echo 'FAILED: cgroups were left behind'
  elif ((failures == 0)); then
    echo 'all passed'
  fi
}

(mom)
cat /tmp/log
reboot -f
