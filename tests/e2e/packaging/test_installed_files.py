"""What `cmake --install` lays down, used from outside the checkout."""

import gzip
import re
import subprocess

import pytest


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, build_dir):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", build_dir, "--prefix", folder)
    return folder


def test_the_installed_program_reconciles_with_the_example_config(prefix, repo_root, tmp_path):
    example = (prefix / "share/jobmeter/jobmeter.conf").read_text()
    (tmp_path / "conf").write_text(example.replace("/var/lib/jobmeter", str(tmp_path)))
    jobmeter = [prefix / "bin/jobmeter", "--config", tmp_path / "conf"]
    output(*jobmeter, "reconcile", repo_root / "examples/accounting", cwd=tmp_path)
    assert len(output(*jobmeter, "jobs", "--format", "csv").splitlines()) > 1


@pytest.mark.parametrize("program, example, command", [
    # Not a command that would ask the example's server.
    ("bin/jobmeter", "jobmeter.conf", "rejects"), ("sbin/jobmeter-node", "node.conf", "status")])
def test_every_commented_setting_is_understood(prefix, tmp_path, program, example, command):
    text = (prefix / "share/jobmeter" / example).read_text()
    text = re.sub(r"(?m)^#(?=[a-z_-]+ = )", "", text).replace("= /var/", f"= {tmp_path}/")
    (tmp_path / "conf").write_text(text)

    def complaint():
        return subprocess.run([prefix / program, "--config", tmp_path / "conf", command],
                              capture_output=True, text=True).stderr
    assert f"{tmp_path}/conf" not in complaint()
    (tmp_path / "conf").write_text(text + "nonesuch = 1\n")
    assert f"{tmp_path}/conf" in complaint()


def test_the_installed_submit_check_can_be_set_up(prefix, tmp_path):
    jobmeter, options = prefix / "bin/jobmeter", ["--config=/dev/null", "--db", tmp_path / "db"]
    output(jobmeter, "site", "set", "--timezone=UTC", *options)
    output(prefix / "share/jobmeter/submit-check/setup", "torque", "--home", tmp_path,
           "--force", "--jobmeter", jobmeter, "--", *options)
    assert output(tmp_path / "jobmeter-submit-filter", input="true\n") == "true\n"


def test_the_man_page_has_every_command_and_option(prefix):
    page = gzip.open(prefix / "share/man/man1/jobmeter.1.gz", "rt").read().replace("\\-", "-")
    sections = dict(part.split("\n", 1) for part in page.split("\n.SS ")[1:])
    commands = re.findall(r"(?m)^  (\S+(?: \S+)?)  ", output(prefix / "bin/jobmeter", "help"))
    assert list(sections) == commands and "reconcile" in commands
    for command in commands:
        text = output(prefix / "bin/jobmeter", "help", *command.split())
        for option in re.findall(r"(?m)^  (--\S+)", text):
            assert f"\\fB{option}" in sections[command]


@pytest.mark.parametrize("line, offered", [
    ("jobmeter rec", ["reconcile"]),
    ("jobmeter --db x.db selft", ["selftest"]),
    ("jobmeter reconcile logs --res", ["--rescan"]),
    ("jobmeter reconcile lo", []),
    ("jobmeter jobs --format j", ["json"]),
    ("jobmeter report --format h", ["html"]),
    ("jobmeter export --format p", ["postgresql"]),
    ("jobmeter-node status --format j", ["json"]),
    ("jobmeter-node p", []),
    ("jobmeter-node install --dr", ["--dry-run"]),
])
def test_completion(prefix, line, offered):
    script = f""". share/bash-completion/completions/{line.split()[0]}
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _jobmeter "$1" "${{@: -1}}" "${{@: -2:1}}"; echo "${{COMPREPLY[@]}}" """
    assert output("bash", "-c", script, "bash", *line.split(), cwd=prefix,
                  env={"PATH": f"{prefix}/bin:{prefix}/sbin:/usr/bin:/bin"}).split() == offered


@pytest.mark.parametrize("before, after", [
    ("", "640 jobmeter 0"), ("echo old >jobmeter/jobmeter.db", "644 root 4")])
def test_the_package_closes_a_new_database_and_no_old_one(repo_root, tmp_path, before, after):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("it needs a mount namespace, and so root")
    postinst = repo_root / "packaging/scripts/server/postinst"
    script = f"""set -e; umask 022; cp -a /etc {tmp_path}; mount --bind {tmp_path}/etc /etc
        for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs $folder; done
        cd /var/lib; mkdir jobmeter; {before}
        sh {postinst} configure; sh {postinst} configure
        id -gn jobmeter; stat -c '%a %G %s' jobmeter/jobmeter.db"""
    assert output("unshare", "--mount", "sh", "-c", script) == f"jobmeter\n{after}\n"
