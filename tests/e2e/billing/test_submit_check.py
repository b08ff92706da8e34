"""Each scheduler's submit check, as `setup` installs it, with stand-ins for the schedulers."""

import os
import re
import subprocess
import sys
import time
import types
from pathlib import Path

import pytest
from slurm_accounts import Slurm
from slurm_rows import export, job

SETUP = Path(__file__).resolve().parents[3] / "packaging/submit-check/setup"
QSTAT = """case $1 in
-Bf) printf 'Server: oak\\n    default_queue = main\\n    resources_default.walltime = 9:00:00\\n';;
-Qf) [ "$3" = main ] && printf 'Queue: main\\n    resources_default.walltime = 02:00:00\\n';;
esac"""
QMGR = """echo "$2" >>"$0.log"; case $2 in list*) exit 1;; import*) cat >"$0.hook";; esac"""
FORGERIES = ["a\n01/01/2024 00:00:00;E;1.oak;", "a user=bob", 'a" b', "a\rb"]
BREAKAGES = ["exit 1", "exit 2", "kill -SEGV $$", "exec sleep 60"]


def program(site, name, text):
    path = site.write(f"bin/{name}", f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def cluster(site):
    """Physics has 100 SU. A GPU counts as 10 cores, a node as 1 and 4 GB as 1."""
    site.run("rate set --from 2024 --charge",
             "SU = (cores + 10 * gpus + nodes + memory_gb / 4) * hours * (1 + resource.rush)")
    site.run("rate set --from 2024 --queue free --charge SU=0")
    site.run("allocation grant --payer physics --unit SU --amount 100 --from 2024")
    program(site, "jobmeter", f'exec {site.program} "$@" --config /dev/null')
    program(site, "qstat", QSTAT)
    program(site, "qmgr", QMGR)
    program(site, "qsub", "echo Version: 6.1.3; echo Commit: 0123abc")
    site.environment["PATH"] = f"{site.folder}/bin:{os.environ['PATH']}"
    return site


def set_up(site, *words, status=0, patience_s=25):
    """The installed checks wait one second, which a busy test machine may need for an answer."""
    result = subprocess.run([SETUP, "--home", site.folder, *words, "--", "--db", site.db],
                            env=site.environment, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    for check in (site.folder / "jobmeter-submit-filter", site.folder / "bin/qmgr.hook"):
        if patience_s and check.exists():
            check.write_text(re.sub(r"(?im)^(patience_s ?= ?).*", rf"\g<1>{patience_s}",
                                    check.read_text()))
    return result.stderr


def qsub(site, *arguments, script="true\n"):
    """What the user is told, which is nothing if the job is admitted."""
    result = subprocess.run([site.folder / "jobmeter-submit-filter", *arguments], input=script,
                            env=site.environment, capture_output=True, text=True, timeout=30)
    assert (result.returncode, result.stdout) == ((255, "") if result.stderr else (0, script))
    return result.stderr


class PbsResources:
    """Like a queue's in PBS, they seem empty until one has been asked for by its name."""

    def __init__(self, values):
        self.stored = values

    def __getitem__(self, name):
        vars(self).update(self.stored)
        return self.stored.get(name)

    def keys(self):
        return [name for name in self.stored if hasattr(self, name)]


def pbs_qsub(site, event_type="queuejob", resources=None, event=None, **attributes):
    said = []
    asked = types.SimpleNamespace(Resource_List=PbsResources(resources or {}), **attributes)
    queue = types.SimpleNamespace(resources_default=PbsResources({"walltime": "02:00:00"}))
    server = types.SimpleNamespace(default_queue="main", queue=lambda name: queue,
                                   resources_default=PbsResources({"ncpus": 1}))
    event = types.SimpleNamespace(**{"type": event_type, "job": asked, "requestor": "wren",
                                     "reject": said.append, **(event or {})})
    site.logged = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pbs", types.SimpleNamespace(
            event=lambda: event, server=lambda: server, QUEUEJOB="queuejob", LOG_WARNING=1,
            MOVEJOB="movejob", logmsg=lambda level, text: site.logged.append(text)))
        exec((site.folder / "bin/qmgr.hook").read_text(), {})
    return "".join(said)


@pytest.mark.parametrize("arguments, script, need", [
    ("-A physics -l walltime=50:00:00", "", 0),
    ("-A physics -l walltime=183600", "", 102),
    ("-A physics -q free -l walltime=999:00:00", "", 0),
    ("-A physics -l nodes=4:ppn=8:gpus=1+n9:ppn=2", "", 158),
    ("-A physics -q other -l procs=20", "", 189),
    ("-A physics -l nodes=1:ppn=8,pmem=32gb", "", 146),
    ("job.sh -VA physics -l mem=400gb -l rush=1", "", 408),
    ("-A physics -t 1-25,40%2", "", 104),
    ("-l walltime=60:00:00", "#!/bin/sh\n\n #PBS -A 'physics' # ours\n#PBS -l walltime=1\n", 120),
    ("", "#PBS -A physics \\\n -l walltime=60:00:00\r\n", 120),
    ("-C #X", "#X -A physics -l walltime=60:00:00", 120),
    ("-A physics", "true\n#PBS -l walltime=60:00:00\n", 0)])
def test_torques_filter_counts_a_job_as_qsub_does(cluster, arguments, script, need):
    set_up(cluster, "torque")
    assert qsub(cluster, *arguments.split(), script=script) == (
        f"qsub: This job needs {need} SU, but physics has 100 SU available.\n" if need else "")


@pytest.mark.parametrize("resources, attributes, need", [
    ({"walltime": "50:00:00"}, {}, 0),
    ({"walltime": "51:00:00"}, {"Account_Name": None, "project": "physics"}, 102),
    ({"ncpus": 99}, {"queue": "free"}, 0),
    ({"ncpus": 99, "rush": 1}, {}, 400),
    ({"walltime": "3600"}, {}, 0), ({"walltime": "183600.4"}, {}, 102),
    ({"select": "4:ncpus=8:ngpus=1+mem=8gb", "place": "scatter:excl"}, {}, 160),
    ({"select": "60:ncpus=1"}, {}, 122),
    ({}, {"array_indices_submitted": "0-50:2"}, 104)])
def test_pbss_hook_counts_a_job_as_the_server_does(cluster, resources, attributes, need):
    set_up(cluster, "pbs")
    said = pbs_qsub(cluster, resources=resources, **{"Account_Name": "physics", **attributes})
    assert said == (f"This job needs {need} SU, but physics has 100 SU available." if need else "")
    assert cluster.logged == []


def test_pbss_hook_admits_a_job_to_a_reservation_that_is_paid_for(cluster):
    set_up(cluster, "pbs")
    large = {"resources": {"ncpus": 99}, "Account_Name": "physics"}
    assert "needs 200 SU" in pbs_qsub(cluster, queue="R62", **large)
    cluster.run("rate set --from 2024 --item reservation --charge", "SU = core_hours")
    assert pbs_qsub(cluster, queue="R62", **large) == ""
    assert "needs 200 SU" in pbs_qsub(cluster, queue="R62b", **large)


def test_of_ten_jobs_that_each_need_all_that_is_left_one_is_admitted(cluster):
    set_up(cluster, "torque")
    set_up(cluster, "pbs")
    assert qsub(cluster, "-A", "physics", "-l", "walltime=30:00:00") == ""
    said = [pbs_qsub(cluster, Account_Name="physics", resources={"walltime": "20:00:00"})
            for _ in range(9)]
    assert said == [""] + 8 * ["This job needs 40 SU, but physics has 0 SU available beside the "
                               "100 reserved by running and queued jobs."]


@pytest.mark.parametrize("had, change, requestor, need", [
    ({}, {"resources": {"walltime": "300:00:00"}}, "wren", "This change needs 400 SU"),
    ({}, {"resources": {"ncpus": 3}}, "wren", "This change needs 200 SU"),
    ({}, {"resources": {"select": "2:ncpus=2"}}, "wren", "This change needs 300 SU"),
    ({"Account_Name": "bio"}, {"Account_Name": "physics"}, "wren", "This job needs 200 SU"),
    ({}, {"resources": {"walltime": "150:00:00"}}, "wren", ""),
    ({}, {"resources": {"walltime": "1:00:00"}}, "wren", ""), ({}, {"Job_Name": "x"}, "wren", ""),
    ({}, {"resources": {"walltime": "300:00:00"}}, "root", "")])
def test_qalter_needs_only_what_it_adds(cluster, had, change, requestor, need):
    set_up(cluster, "pbs")
    queued = types.SimpleNamespace(**{
        "Account_Name": "physics", "Job_Owner": "wren@login", "queue": "main", **had,
        "Resource_List": PbsResources({"walltime": "100:00:00", "select": "1:ncpus=1",
                                       "ncpus": 1})})
    said = pbs_qsub(cluster, "modifyjob", event={"job_o": queued, "requestor": requestor}, **change)
    assert (said.split(",")[0], cluster.logged) == (need, [])


@pytest.mark.parametrize("source, queue, need", [
    ("free", "main", "This change needs 200 SU"), ("main", "free", ""), ("main", "other", ""),
    ("free", "main@elsewhere", "")])
def test_qmove_is_checked_at_the_new_queues_rate(cluster, source, queue, need):
    set_up(cluster, "pbs")
    assert "queuejob,modifyjob,movejob" in (cluster.folder / "bin/qmgr.log").read_text()
    said = pbs_qsub(cluster, "movejob", {"walltime": "100:00:00"}, {"src_queue": source},
                    queue=queue, Account_Name="physics", Job_Owner="wren@login")
    assert (said.split(",")[0], cluster.logged) == (need, [])


@pytest.mark.parametrize("breakage", [*BREAKAGES, None])
def test_a_broken_jobmeter_admits_jobs_but_no_forged_account(cluster, breakage):
    set_up(cluster, "torque", patience_s=None)
    set_up(cluster, "pbs", patience_s=None)
    broken = program(cluster, "jobmeter", breakage)
    if breakage is None:
        broken.unlink()
    assert qsub(cluster, "-A", "physics", "-l", "walltime=999:00:00") == ""
    assert pbs_qsub(cluster, Account_Name="physics", resources={"ncpus": 999}) == ""
    assert "admitted unchecked" in cluster.logged[0]
    for account in FORGERIES:
        assert qsub(cluster, "-A", account)
        assert pbs_qsub(cluster, Account_Name=account)
        assert pbs_qsub(cluster, "modifyjob", Account_Name=account)


def test_what_a_user_types_is_never_run(cluster):
    set_up(cluster, "torque")
    trap = f"x[$(touch${{IFS}}{cluster.folder}/ran)]"
    assert qsub(cluster, "-A", "Gödel's lab", "-t", trap, "-v", "A=1\n2",
                script=f"#PBS -l nodes={trap}:ppn={trap},procs={trap},{trap}=1\n") == ""
    assert not (cluster.folder / "ran").exists()


def test_the_sites_own_filter_runs_first_and_is_back_after_removal(cluster):
    own = program(cluster, "own", 'test "$1" = -z && exit 7; echo "#PBS -A physics"; cat')
    config = cluster.write("torque.cfg", f"QSUBSLEEP 0\nSUBMITFILTER {own}\n")
    before = config.read_text()
    for _ in range(2):
        set_up(cluster, "torque")
    ours = cluster.folder / "jobmeter-submit-filter"
    assert config.read_text() == f"SUBMITFILTER {ours}\n{before}"
    assert "physics has 100 SU" in qsub(cluster, "-l", "walltime=99:00:00")
    assert subprocess.run([ours, "-z"], stdin=subprocess.DEVNULL).returncode == 7
    set_up(cluster, "torque", "--remove")
    assert (config.read_text(), ours.exists()) == (before, False)


def test_setup_refuses_a_check_that_could_not_work(cluster):
    cluster.db.unlink()
    assert "the check would not work" in set_up(cluster, "torque", status=1)
    assert not (cluster.folder / "torque.cfg").exists()


@pytest.mark.parametrize("answer, told", [
    ("echo Version: 6.1.2", "this is Torque 6.1.2"), ("echo version: 2.5.13 >&2", "Torque 2.5.13"),
    ("echo Version: 4.2.10.h1 >&2", "Torque 4.2.10"), ("echo Version: master", "no version"),
    ("echo pbs_version = 23.06.06", "no version"), ("exit 127", "no version"),
    ("echo Version: 6.1.3.h5", ""), ("echo Version: 6.1.10", ""), ("echo Version: 7.0.1 >&2", "")])
def test_setup_adds_no_filter_where_qsub_may_hand_its_arguments_to_a_shell(cluster, answer, told):
    program(cluster, "qsub", answer)
    assert told in set_up(cluster, "torque", status=1 if told else 0)
    assert (cluster.folder / "torque.cfg").exists() == (not told)


def test_an_old_torque_gets_the_filter_if_it_has_one_already_or_the_site_insists(cluster):
    program(cluster, "qsub", "echo Version: 5.1.3 >&2")
    set_up(cluster, "torque", "--force")
    assert "--remove" in set_up(cluster, "torque", status=1)  # Ours is not the site's own.
    set_up(cluster, "torque", "--remove")
    cluster.write("torque.cfg", f"SUBMITFILTER {program(cluster, 'own', 'cat')}\n")
    set_up(cluster, "torque")
    assert "physics has 100 SU" in qsub(cluster, "-A", "physics", "-l", "walltime=99:00:00")


SLURMCTLD = """
slurm = {SUCCESS = 0, ERROR = -1, log_error = function(...) error(string.format(...)) end,
         log_info = function(...)
           io.open("slurmctld.log", "a"):write(string.format(...)):close()
         end,
         reservations = {course = {partition = "free"}},
         log_user = function(...) io.write(string.format(...)) end}
dofile("job_submit.lua")
local partitions = {free = {flag_default = 0}, main = {flag_default = 1, default_time = 90}}
os.exit(%s == slurm.SUCCESS and 0 or 3)"""
SPENT = "birds has no SU available."


@pytest.fixture
def slurm(site):
    """The birds have spent their SU, and the owls their GPU hours. Lark names no account."""
    site.run("reconcile", site.write("sacct", export(
        job(1), job(2, Partition="free"), job(3, QOS="spare"),
        job(4, User="lark", Account="", AllocTRES="billing=2,cpu=2,gres/gpu=1,node=1"))))
    site.run("rate set --from 2024 --charge", "SU = if(qos == 'spare', 0, resource.billing)",
             "--charge", "GPU_h = gpus * hours")
    site.run("rate set --from 2024 --queue free --charge SU=0")
    site.run("payer set --payer birds --account brids")
    site.run("allocation grant --payer birds --unit SU --amount 2 --from 2024")
    site.run("allocation grant --payer owls --unit GPU_h --amount 1 --from 2024")
    site.refusals = site.folder / "refusals"
    site.options = ["--jobmeter", site.program, "--refusals", site.refusals, "--units", site.folder]
    set_up(site, "slurm", *site.options)
    return site


def slurmctld(site, call):
    result = subprocess.run(["lua5.1", "-e", SLURMCTLD % call], cwd=site.folder, text=True,
                            capture_output=True)
    assert (result.returncode, result.stderr) == (3 if result.stdout else 0, "")
    return result.stdout


def sbatch(site, fields="default_account = 'birds'"):
    return slurmctld(site, f"slurm_job_submit({{user_name = 'lark', {fields}}}, partitions, 9)")


def test_slurm_refuses_only_the_jobs_that_need_what_is_spent(slurm):
    assert sbatch(slurm) == sbatch(slurm, "account = 'Brids'") == SPENT
    assert sbatch(slurm, "tres_per_node = 'gres:gpu:1'") == "owls has no GPU_h available."
    for fields in ("", "account = 'bird'", "account = '.*'", "account = 'birds', qos = 'spare'"):
        assert sbatch(slurm, fields) == "", fields
    change = "slurm_job_modify({account = 'birds'}, {partition = 'main'}, partitions, %d)"
    assert (slurmctld(slurm, change % 9), slurmctld(slurm, change % 0)) == (SPENT, "")
    slurm.run("allocation grant --payer birds --unit SU --amount 0.1 --from 2024")
    slurm.run("balance --refusals", slurm.refusals)
    assert sbatch(slurm) == ""


@pytest.mark.parametrize("fields, is_refused", [
    ("partition = 'free,main'", True), ("partition = 'main,never_used'", True),
    ("qos = 'spare,normal'", True), ("qos = 'never_used'", True),
    ("tres_per_job = 'gres/gpu=1'", True),
    ("partition = 'main,free', qos = 'spare'", False), ("reservation = 'course'", False)])
def test_slurm_refuses_a_job_that_could_start_where_it_pays(slurm, fields, is_refused):
    assert sbatch(slurm, f"account = 'birds', {fields}").startswith(SPENT) == is_refused


@pytest.mark.parametrize("charge, told", [("core_hours", ""), ("idle_core_hours", SPENT)])
def test_slurm_admits_a_spent_payer_to_a_reservation_that_is_paid_for(slurm, charge, told):
    slurm.run("rate set --from 2024 --item reservation --charge", f"SU = {charge}")
    slurm.run("balance --refusals", slurm.refusals)
    assert sbatch(slurm, "account = 'birds', reservation = 'paper'") == told
    assert sbatch(slurm) == SPENT
    change = ("slurm_job_modify({%s}, {account = 'birds', partition = 'main', "
              "resv_name = 'paper'}, partitions, 9)")
    assert slurmctld(slurm, change % "qos = 'normal'") == told
    assert slurmctld(slurm, change % "reservation = ''") == SPENT


def test_slurm_refuses_no_job_for_a_unit_that_only_storage_is_charged_in(slurm):
    slurm.run("rate set --from 2024 --item work --charge", "TB_h = used_tb * hours")
    slurm.run("allocation grant --payer terns --unit TB_h --amount 1 --from 2024")
    slurm.run("usage import", slurm.write("use.csv", "date,item,payer,used_bytes\n"
                                                     "2024-03-01,work,terns,1TB\n"))
    slurm.run("balance --refusals", slurm.refusals)
    assert slurm.available("2024-04-01", "terns") < 0
    assert sbatch(slurm, "account = 'terns'") == slurm.check("--account terns --hours 1") == ""


def test_slurm_judges_partitions_that_no_job_has_used_by_the_rates(slurm):
    slurm.run("rate set --from 2024 --charge", "SU = case(queue, 'debug', 0, 1) * cores * hours")
    slurm.run("balance --refusals", slurm.refusals)
    assert [sbatch(slurm, f"account = 'birds', partition = '{name}'")
            for name in ("new", "debug", "free")] == [SPENT, "", ""]


@pytest.mark.parametrize("is_free, admitted, refused", [
    ("cores <= 1", ["", "min_cpus = 1, num_tasks = 4294967294"],
     ["min_cpus = 2", "min_nodes = 2", "cpus_per_task = 2", "shared = 0"]),
    ("hours < 1", ["time_limit = 59, min_cpus = 900"], ["", "time_limit = 60"]),
    ("cores <= 4 and hours <= 0.5", ["time_limit = 30, num_tasks = 4"],
     ["time_limit = 31", "time_limit = 5, num_tasks = 5"]),
    ("cores <= 1 or hours <= 0.5", ["time_limit = 999", "time_limit = 30, min_cpus = 99"],
     ["time_limit = 31, min_cpus = 2"])])
def test_a_free_tier_lets_in_only_the_jobs_that_fit_it(slurm, is_free, admitted, refused):
    slurm.run("reconcile", slurm.write("more", export(job(
        9, Account="strangers", AllocCPUS=1, AllocTRES="billing=1,cpu=1,node=1"))))
    slurm.run("rate set --from 2024 --charge", f"SU = if({is_free}, 0, cores * hours)")
    slurm.run("limit set --payer birds --unit SU --amount 0 --from 2024")
    slurm.run("balance --refusals", slurm.refusals)
    assert [fields for fields in admitted + refused
            if sbatch(slurm, f"account = 'birds', {fields}")] == refused


def test_slurm_admits_a_spent_payer_to_the_qos_that_it_is_demoted_to(slurm):
    slurm.run("cluster set elm --when-spent qos:slow")
    slurm.run("balance --refusals", slurm.refusals)
    assert (sbatch(slurm), sbatch(slurm, "account = 'birds', default_qos = 'slow'")) == (SPENT, "")


def test_a_job_gets_its_associations_only_qos(slurm):
    stand_in = Slurm(slurm)
    stand_in.change(assoc=[{"Account": "root", "QOS": "normal"},
                           {"Account": "birds", "ParentName": "root"},
                           {"Account": "birds", "User": "lark", "QOS": "spare"}])
    slurm.sql("INSERT INTO export_cursor (path, asked_from, asked_until, swept_at) "
              "VALUES ('sacct', 0, 0, 0)", writing=True)
    slurm.run("balance --refusals", slurm.refusals)
    assert (sbatch(slurm), sbatch(slurm, "account = 'birds', user_name = 'tit'")) == ("", SPENT)


def test_slurm_holds_a_user_to_their_limit_and_logs_why(slurm):
    slurm.run("allocation grant --payer birds --unit SU --amount 999 --from 2024")
    slurm.run("limit set --payer birds --user lark --unit SU --amount 0 --from 2024")
    slurm.run("balance --refusals", slurm.refusals)
    refusal = "No SU is available under the limit on lark in birds."
    assert sbatch(slurm) == refusal
    assert (slurm.folder / "slurmctld.log").read_text().endswith("a job of lark: " + refusal)
    assert sbatch(slurm, "account = 'birds', user_name = 'tit'") == ""
    # Slurm 22.05 names the user only in the change.
    assert slurmctld(slurm, "slurm_job_modify({account = 'birds', user_name = 'lark'}, "
                            "{partition = 'main'}, partitions, 9)") == refusal
    assert sbatch(slurm, "account = 'birds', partition = 'free'") == ""


def test_slurm_refuses_a_spent_payer_whose_charge_is_unknown(slurm):
    slurm.run("rate set --from 2024 --charge SU=kwh")
    slurm.run("allocation grant --payer birds --unit SU --amount 1 --used 3 --from 2024")
    slurm.run("balance --refusals", slurm.refusals)
    assert sbatch(slurm) == SPENT


def test_slurm_admits_all_if_the_file_is_stale_damaged_or_missing(slurm):
    for age_s, refusal in ((3000, SPENT), (3601, "")):
        slurm.run("balance --refusals", slurm.refusals, "--at", int(time.time()) - age_s)
        assert sbatch(slurm) == refusal
    slurm.refusals.write_bytes(b"\0\xff\naccount\tbirds\t")
    assert sbatch(slurm) == ""
    slurm.refusals.unlink()
    assert sbatch(slurm) == ""


def test_slurms_check_follows_the_sites_own_and_can_be_removed(slurm):
    drop_in = slurm.folder / "jobmeter-reconcile.service.d/refusals.conf"
    assert f'"balance" "--refusals" "{slurm.refusals}"' in drop_in.read_text()
    script = slurm.folder / "job_submit.lua"
    own = script.read_text().replace("submit()", "submit(job) job.account = 'birds'")
    script.write_text(own)
    set_up(slurm, "slurm", *slurm.options)
    assert (script.read_text(), sbatch(slurm, "")) == (own, SPENT)
    set_up(slurm, "slurm", "--remove", *slurm.options)
    assert (sbatch(slurm), drop_in.exists()) == ("", False)


def test_refusals_overwrite_no_other_file(slurm):
    assert "another file" in slurm.run("balance --refusals", slurm.db, status=2).stderr
    slurm.run("verify")
