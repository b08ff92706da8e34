"""Writes the log and the node records of an invented cluster, and runs jobmeter on them."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

MARCH_4 = 1709510400
HOUR = 3600
DAY = 24 * HOUR


class SimulatedCluster:
    def __init__(self, build_dir: Path, folder: Path) -> None:
        self.program = build_dir / "jobmeter"
        self.folder = folder
        self.lines: list[str] = []
        self.records: list[dict[str, Any]] = []

    def job(self, nodes: dict[str, dict[str, Any] | None], start: int = MARCH_4,
            seconds: int = HOUR, cores: int = 8, job_id: str = "", exit_status: int = 0) -> str:
        """`nodes` gives each host's own record fields, or None for a host without a record."""
        job_id = job_id or f"{len(self.lines) + 1}.oak"
        end = start + seconds
        stamp = time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(end))
        hosts = "+".join(f"{host}/0-{cores - 1}" for host in nodes)
        self.lines.append(
            f"{stamp};E;{job_id};user=wren group=owls jobname=demo queue=main start={start} "
            f"exec_host={hosts} end={end} Exit_status={exit_status} resources_used.cput=0 "
            f"resources_used.walltime={seconds}\n")
        for host, fields in nodes.items():
            if fields is not None:
                self.records.append({
                    "v": 1, "job_id": job_id, "host": host, "user": "wren",
                    "opened_ms": start * 1000, "closed_ms": end * 1000, "closed_by": "epilogue",
                    "cpu_usec": cores * seconds * 10**6, **fields})
        return job_id

    def reconcile(self) -> None:
        records = self.folder / "records"
        records.mkdir()
        for record in self.records:
            (records / record["host"]).mkdir(exist_ok=True)
            with open(records / record["host"] / "20240304.jsonl", "a") as file:
                file.write(json.dumps(record) + "\n")
        log = self.folder / "20240304"
        log.write_text("".join(self.lines))
        self.text("reconcile", "--timezone", "UTC", "--records", str(records), str(log))

    def run(self, command: str, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *command.split(), "--db", self.folder / "jobs.db", *args],
            capture_output=True, text=True, check=False)

    def text(self, command: str, *args: str) -> str:
        result = self.run(command, *args)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def json(self, command: str, *args: str) -> Any:
        return json.loads(self.text(command, "--format", "json", *args))
