"""Runs the real `jobmeter` on files and a database of the test's own."""

import contextlib
import os
import sqlite3
import subprocess

import pytest

FIGURES = """
    SELECT run_key, user, group_name, account, queue, job_name, start_time, end_time, ended_by,
           exit_status, hosts, walltime_s, core_s, logged_cput_s, cput_s, cput_source,
           estimate_low_s, estimate_high_s, diagnosis, flags
    FROM runs ORDER BY run_key"""


class Site:
    def __init__(self, program, folder):
        folder.mkdir()
        self.program, self.folder, self.db = program, folder, folder / "jobs.db"
        self.environment = {**os.environ, "JOBMETER_CONFIG": "/dev/null", "TZ": "UTC"}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def command(self, name, *arguments):
        return [str(word) for word in (self.program, *name.split(), "--db", self.db, *arguments)]

    def run(self, name, *arguments, status=0, text=True, **options):
        result = subprocess.run(self.command(name, *arguments), capture_output=True, text=text,
                                env=self.environment, timeout=120, **options)
        assert result.returncode == status, result.stderr
        return result

    def start(self, name, *arguments, **options):
        return subprocess.Popen(self.command(name, *arguments), env=self.environment,
                                **{"stdout": subprocess.DEVNULL, **options})

    def query(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(self.db, isolation_level=None)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def figures(self):
        return self.query(FIGURES)


@pytest.fixture
def new_site(build_dir, tmp_path):
    return lambda name: Site(build_dir / "jobmeter", tmp_path / name)


@pytest.fixture
def site(new_site):
    return new_site("site")


@pytest.fixture(scope="session")
def torque_log(repo_root):
    return repo_root / "tests/data/trials/torque6-trial/20261225"


@pytest.fixture(scope="session")
def pbs_log(repo_root):
    return repo_root / "tests/data/trials/openpbs23-trial/20261226"


@pytest.fixture
def figures_of(new_site):
    """The figures that one reconcile of these arguments gives in a new database."""
    def reconcile(*arguments):
        clean = new_site("clean")
        clean.run("reconcile", *arguments)
        figures = clean.figures()
        assert figures
        return figures
    return reconcile


@pytest.fixture
def end_record():
    def make(number=1, user="wren", extra="", cput="00:59:00", start=1709546400):
        return (f"03/04/2024 11:00:00;E;{number}.oak;user={user} group=owls {extra}jobname=demo "
                f"queue=main start={start} exec_host=n1/0 end={start + 3600} Exit_status=0 "
                f"resources_used.cput={cput} resources_used.walltime=01:00:00\n")
    return make
