"""install, doctor and uninstall on a running node: a mount namespace with stand-in daemons."""

import os
import shutil
import subprocess

import pytest

# /etc and /usr are overlays, so nothing reaches this machine's own.
NODE = r"""
set -e
mount -t tmpfs tmpfs "$PWD/scratch"
for folder in etc usr; do
  mkdir scratch/$folder{,.work}
  mount -t overlay overlay /$folder \
    -o lowerdir=/$folder,upperdir=$PWD/scratch/$folder,workdir=$PWD/scratch/$folder.work
done
for folder in /var/spool /var/lib /run; do mount -t tmpfs -o mode=755 tmpfs $folder; done
rm -rf /etc/pbs.conf /etc/jobmeter /etc/hosts
hostname n1
echo '127.0.0.1 n1.example.org n1' > /etc/hosts
echo 'hosts: files' > /etc/nsswitch.conf
install "$BUILD"/jobmeter-{node,join} /usr/sbin
install sshd /usr/sbin
echo 'session required pam_unix.so' > /etc/pam.d/sshd
priv=/var/spool/torque/mom_priv
mkdir -p $priv
echo '$pbsserver head' > $priv/config
start_mom() {
  g++ -x c++ - -o scratch/pbs_mom -DVERSION="\"$1\"" < mom.cpp
  (cd $priv && exec "$OLDPWD/scratch/pbs_mom" > "$OLDPWD/reloads") &
  until [ -s $priv/mom.lock ]; do sleep 0.05; done
}
start_service() {
  jobmeter-node serve 2> /dev/null &
  until [ -S /run/jobmeter/node.sock ]; do sleep 0.05; done
}
"""

# Tells its version, and reads its config on SIGHUP as the real one does, forgetting its name.
MOM = r"""
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char**) {
  if (argc > 1) return puts("Version: " VERSION) < 0;
  signal(SIGHUP, [](int) {
    FILE* config = fopen("config", "r");
    char line[200], host[200] = "";
    while (fgets(line, sizeof line, config)) sscanf(line, "$mom_host %s", host);
    dprintf(1, "reloaded as %s\n", host);
    fclose(config);
  });
  dprintf(fileno(fopen("mom.lock", "w")), "%d\n", getpid());
  for (;;) pause();
}
"""

QMGR = """#!/bin/sh
case $2 in
"list hook pbs_cgroups") echo "    enabled = $CGROUPS" ;;
"list hook jobmeter") echo "qmgr obj=jobmeter svr=default: hook not found"; exit 1 ;;
import*) echo "$2" >> directives; cat > hook.py ;;
*) echo "$2" >> directives ;;
esac
"""


@pytest.fixture
def on_node(tmp_path, build_dir):
    namespaces = ["unshare", "--uts", "--mount", "--pid", "--fork", "--mount-proc"]
    if os.geteuid() != 0 or subprocess.run([*namespaces, "true"]).returncode != 0:
        pytest.skip("needs root, with mount and pid namespaces")
    if not shutil.which("g++"):
        pytest.skip("needs g++ for the stand-in MOM")
    (tmp_path / "scratch").mkdir()
    (tmp_path / "mom.cpp").write_text(MOM)
    (tmp_path / "sshd").write_text('#!/bin/sh\necho "usepam ${USEPAM-yes}"\n')
    (tmp_path / "qmgr").write_text(QMGR)

    def run(script):
        done = subprocess.run(
            [*namespaces, "bash", "-c", NODE + script], cwd=tmp_path, text=True, timeout=90,
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "BUILD": build_dir}, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
    return run


def findings(output, label):
    return [line[9:].strip() for line in output.splitlines() if line.startswith(label)]


def test_mom_is_reloaded_and_its_starter_removed_once_it_has_let_go(on_node, tmp_path):
    output = on_node("""start_mom 6.1.3; jobmeter-node install; jobmeter-node uninstall
                        echo left: $(ls /var/spool/torque $priv)""")
    assert (tmp_path / "reloads").read_text() == "reloaded as n1.example.org\n" * 2
    assert output.endswith(
        "left: /var/spool/torque: mom_priv /var/spool/torque/mom_priv: config mom.lock\n")


def test_an_old_mom_keeps_a_starter_that_works_without_the_package(on_node):
    output = on_node("""start_mom 4.2.10; jobmeter-node install; jobmeter-node uninstall
        rm /usr/sbin/jobmeter-*
        setpriv --reuid 65534 /var/spool/torque/jobmeter-starter echo the job runs""")
    assert "jobmeter-starter stays" in output and output.endswith("the job runs\n")


def test_moms_name_is_not_left_in_a_config_that_may_be_copied(on_node):
    assert "mom_host" not in on_node("start_mom 6.1.3; jobmeter-node install; cat $priv/config")


@pytest.mark.parametrize("version", ["2.5.13", "4.1.5.1", "4.2.1"])
def test_a_mom_that_runs_no_starter_for_tasks_has_no_task_route(on_node, version):
    output = on_node(f"""jobmeter-node install > /dev/null; start_mom {version}
        jobmeter-node doctor || true; jobmeter-node install --refresh; cat $priv/config""")
    assert "only from 4.1.6" in findings(output, "PROBLEM")[0]
    assert output.endswith("\n$pbsserver head\n")


def test_a_starter_that_users_cannot_run_is_not_given_to_mom(on_node):
    output = on_node("""chmod 700 /var/spool/torque
                        jobmeter-node install 2>&1 || cat $priv/config""")
    assert "users cannot run" in output and "$job_starter" not in output


def test_the_packages_upgrade_renames_mom_home_and_keeps_the_rest(on_node, tmp_path, repo_root):
    shutil.copy(repo_root / "packaging/scripts/node/postinst", tmp_path)
    text = "\ufeffmom_home\t= /var/lib/mom  # mom_home moved\r\n# Ours.\r\n"
    (tmp_path / "before").write_bytes(text.encode())
    before, after = on_node("""
        mv /var/spool/torque /var/lib/mom; jobmeter-node install --scheduler-home /var/lib/mom
        install -o daemon -g bin -m 640 before /etc/jobmeter/node.conf
        jobmeter-node doctor || true; echo ====
        sh postinst configure 0.3.0; jobmeter-node doctor || true
        cp /etc/jobmeter/node.conf after; stat -c '%U %G %a' /etc/jobmeter/node.conf
        """).split("====")
    assert "has mom_home, which is now called" in findings(before, "PROBLEM")[0]
    assert "To mend: run `jobmeter-node install --refresh`" in before
    assert not [text for text in findings(after, "PROBLEM") if text.startswith(("config", "job"))]
    assert (tmp_path / "after").read_bytes().decode() == text.replace("mom_", "scheduler_", 1)
    assert after.endswith("daemon bin 640\n")


def test_doctor_finds_each_fault_and_install_mends_the_routes(on_node):
    before, after = on_node("""
        start_mom 6.1.3; jobmeter-node install > /dev/null
        echo '#!/bin/sh' > $priv/prologue
        sed -i 's/required/sufficient/' /etc/pam.d/sshd
        echo '$source_login_batch false' >> $priv/config
        echo 'session optional pam_systemd.so' >> /etc/pam.d/sshd
        mkdir /etc/jobmeter
        printf '%s\\n' shared_dir=/run/shared deadline_factor=25 > /etc/jobmeter/node.conf
        mkdir /var/lib/jobmeter; mount -t tmpfs -o ro tmpfs /var/lib/jobmeter
        USEPAM=no jobmeter-node doctor || echo "status $?"
        echo ====
        umount /var/lib/jobmeter; mkdir /run/shared
        sed -i 's/sufficient/required/' /etc/pam.d/sshd
        jobmeter-node install > /dev/null; start_service
        jobmeter-node doctor || true""").split("====")
    problems = "\n".join(findings(before, "PROBLEM"))
    for expected in ["keep the site's /var/spool/torque/mom_priv/prologue", "jobmeter-starter.conf",
                     "edit /etc/pam.d/sshd", "sshd does not use PAM", "no answer on",
                     "can skip jobmeter's line",
                     "Read-only file system", "cannot write in /run/shared"]:
        assert expected in problems
    assert before.count("To mend:") >= 7 and "status 1" in before
    assert [text for text in findings(after, "PROBLEM") if not text.startswith("cgroups")] == []


@pytest.mark.parametrize("cgroups, has_epilogue", [("false", False), ("true", True)])
def test_the_pbs_hook_is_enabled_last_and_spares_a_classic_epilogue(
        on_node, tmp_path, cgroups, has_epilogue):
    on_node(f"""install -D qmgr /var/lib/pbs/bin/qmgr
        printf '%s\\n' PBS_EXEC=/var/lib/pbs PBS_HOME=/var/spool/pbs PBS_START_SERVER=1 \\
          PBS_START_MOM=0 > /etc/pbs.conf
        CGROUPS={cgroups} jobmeter-node install""")
    create, _, events, enable = (tmp_path / "directives").read_text().splitlines()
    assert (create, enable) == ("create hook jobmeter enabled=false",
                                "set hook jobmeter enabled=true")
    assert ("execjob_epilogue" in events) == has_epilogue
    assert "/usr/sbin/jobmeter-node" in (tmp_path / "hook.py").read_text()
