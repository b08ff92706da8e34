"""Times the service's answers to users on the generated logs, and measures its memory.

Each client asks again as soon as it has its answer, as a user drawn afresh. Half the draws favour
those with the most runs. The clients share the machine with the service.
"""

import argparse
import asyncio
import json
import os
import pwd
import random
import re
import sqlite3
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from generate_log import generate
from reconcile_speed import timed

RUNNING_JOBS = 2000
PAGES = {"/": "/", "/jobs": "/jobs", "/jobs/ID": "/jobs/{job}", "/payers/NAME": "/payers/{payer}"}
API = {"/api/v1/jobs": "/api/v1/jobs?last=50", "/api/v1/jobs/ID": "/api/v1/jobs/{job}",
       "/api/v1/balances": "/api/v1/balances",
       "/api/v1/quote": "/api/v1/quote?hours=9&account={payer}&check"}

Sample = dict[str, str]  # A run's user, job and payer.


def make_database(jobmeter: Path, db: Path, logs: Path) -> None:
    def run(words: str, *more: str | Path) -> None:
        timed(jobmeter, *words.split(), *more, "--db", db)

    running = db.with_name("running")
    running.write_text("".join(
        f"01/01/2024 00:00:00;S;{90_000_000 + number}.running;user=user{number % 300:03} "
        f"group=group{number % 300 % 40:02} jobname=j queue=batch start={int(time.time())} "
        "exec_host=n1/0-7 Resource_List.walltime=72:00:00\n" for number in range(RUNNING_JOBS)))
    run("reconcile --timezone UTC", logs, running)
    run("rate set --from 2020 --charge SU=max(cores,memory_gb/4)*hours")
    payers = [f"grant{number:02}" for number in range(60)]
    payers += [f"group{number:02}" for number in range(40)]
    grants = db.with_name("grants.csv")
    grants.write_text("payer,unit,amount,from,monthly\n" + "".join(
        f"{payer},SU,100000,2024-01-01,yes\n" for payer in payers))
    run("allocation import", grants)


def samples_of(db: Path) -> list[Sample]:
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        rows = connection.execute("SELECT user, job_id, payer FROM charges").fetchall()
    by_user = {row[0]: row for row in rows}
    drawn = [*by_user.values(), *random.Random(1).sample(rows, len(by_user))]
    return [{"user": user, "job": job, "payer": payer} for user, job, payer in drawn]


class Client:
    def __init__(self, streams: tuple[asyncio.StreamReader, asyncio.StreamWriter]) -> None:
        self.reader, self.writer = streams

    async def get(self, target: str, user: str) -> tuple[int, bytes]:
        self.writer.write(f"GET {target} HTTP/1.1\r\nX-Remote-User: {user}\r\n\r\n".encode())
        head = await self.reader.readuntil(b"\r\n\r\n")
        size = int(head.lower().split(b"content-length:")[1].split()[0])
        return int(head.split()[1]), await self.reader.readexactly(size)


async def load(socket: Path, targets: dict[str, str], samples: list[Sample], clients: int,
               seconds: float) -> None:
    times_ms: dict[str, list[float]] = defaultdict(list)
    end = time.monotonic() + seconds

    async def keep_asking(rng: random.Random) -> None:
        client = Client(await asyncio.open_unix_connection(socket))
        while (start := time.monotonic()) < end:
            route, sample = rng.choice(list(targets)), rng.choice(samples)
            status, body = await client.get(targets[route].format(**sample), sample["user"])
            assert status == 200, (route, sample, body)
            for name in (route, "all"):
                times_ms[name].append((time.monotonic() - start) * 1000)
        client.writer.close()

    await asyncio.gather(*(keep_asking(random.Random(seed)) for seed in range(clients)))
    print(f"{clients} at once, {len(times_ms['all']) / seconds:.0f} answers a second")
    for route in [*targets, "all"]:
        times = sorted(times_ms[route])
        print(f"  {route:<20} median {times[len(times) // 2]:6.1f} ms, "
              f"99th percentile {times[len(times) * 99 // 100]:6.1f} ms", flush=True)


async def largest_answers(socket: Path, month: str) -> None:
    """An administrator's, three of each at once."""
    async def ask(target: str) -> str:
        client, start = Client(await asyncio.open_unix_connection(socket)), time.monotonic()
        status, body = await client.get("/api/v1/" + target, "admin")
        client.writer.close()
        return f"  {target:<50} {status} {len(body) >> 20:3} MB {time.monotonic() - start:5.2f} s"

    print(await ask("jobs"))
    targets = ["jobs?last=10000", "jobs?last=10000&format=table", f"reports?month={month}",
               f"invoices?month={month}&detail", f"invoices?month={month}&detail&format=table"]
    for line in (await asyncio.gather(*map(ask, targets * 3)))[:len(targets)]:
        print(line)


def measure(jobmeter: Path, db: Path, socket: Path, clients: int, seconds: float) -> None:
    samples = samples_of(db)
    serve: list[str | Path] = [jobmeter, "serve", "--config", "/dev/null", "--db", db]
    routes = subprocess.check_output([*serve, "--routes"], text=True).split()
    month = json.loads(subprocess.check_output(
        [jobmeter, "jobs", "--db", db, "--last=1", "--format=json"]))[0]["month"]
    # As it is packaged, it may write none of the database's files, which costs SQLite its cache.
    user = pwd.getpwnam("nobody").pw_uid if os.getuid() == 0 else os.getuid()
    os.chown(socket.parent, user, -1)
    with subprocess.Popen([*serve, "--proxy-socket", socket, "--admin", "admin"], user=user,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
        def print_memory() -> None:
            status = Path(f"/proc/{service.pid}/status").read_text()
            print("Peak memory:", int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1024, "MB")

        try:
            assert service.stdout and service.stdout.readline()
            for targets in ({route: PAGES[route] for route in PAGES if route in routes}, API):
                asyncio.run(load(socket, targets, samples, 1, seconds / 5))
                asyncio.run(load(socket, targets, samples, clients, seconds))
            print_memory()
            asyncio.run(largest_answers(socket, month))
            print_memory()
        finally:
            service.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--logs", type=Path, help="a folder of logs generated before")
    parser.add_argument("--db", type=Path, help="keep the database here, or use the one that is")
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jobmeter-bench-") as folder:
        work, jobmeter = Path(folder), options.jobmeter.resolve()
        work.chmod(0o755)
        (work / "socket").mkdir()
        db = options.db or work / "bench.db"
        if not db.exists():
            if not options.logs:
                generate(work, options.jobs, 5_000, seed=1, with_records=False)
            db.touch(0o640)  # The service runs as another user, in this one's group.
            make_database(jobmeter, db, options.logs or work / "logs")
        measure(jobmeter, db, work / "socket/proxy", options.clients, options.seconds)


if __name__ == "__main__":
    main()
