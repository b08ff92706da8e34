"""Times small changes on a database, and on one with ten times its history.

It does so for many payers with prices, grants and closed months, and for many runs with node
records. It then times one more line of a job that restarted very often, and `job` on a large array.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from generate_log import FIRST_DAY
from reconcile_speed import Bench, Cost, median_of, timed


def stamp(when: int) -> str:
    return time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime(when))


def end_record(job_id: str, host: str, start: int) -> str:
    return (f"{stamp(start + 600)};E;{job_id};user=user001 group=group01 jobname=j queue=batch "
            f"start={start} exec_host={host}/0 end={start + 600} Exit_status=0 "
            "resources_used.cput=00:09:00 resources_used.walltime=00:10:00\n")


class History:
    """A priced database, whose last days' files are kept back."""

    def __init__(self, bench: Bench, scratch: Path) -> None:
        self.bench, self.scratch = bench, scratch
        self.everything = (bench.data / "logs", "--records", bench.data / "records")
        self.days = sorted(day.name for day in (bench.data / "logs").iterdir())
        # The last four have only the ends of long jobs.
        self.late = [[bench.data / "logs" / day, *bench.data.glob(f"records/*/{day}.jsonl")]
                     for day in self.days[-4 - bench.repeats:]]

    def __enter__(self) -> "History":
        for file in itertools.chain(*self.late):
            file.rename(file.with_name(f".{file.name}"))  # Hidden files are not read.
        return self

    def __exit__(self, *_: object) -> None:
        while self.late:
            self.show_next_day()

    def load(self) -> None:
        self.bench.reconcile_anew(*self.everything)
        self.bench.run("rate set", "--from", "2024-01-01", "--core-hour", "0.03",
                       "--currency", "EUR")

    def show_next_day(self) -> None:
        for file in self.late.pop(0):
            file.with_name(f".{file.name}").rename(file)

    def add_day(self, _: int) -> Cost:
        self.show_next_day()
        return self.bench.run("reconcile", *self.everything)

    def job_on_new_node(self, number: int) -> Cost:
        start = FIRST_DAY + (len(self.days) - 6) * 86_400
        log, records = self.scratch / f"log{number}", self.scratch / f"new{number}.jsonl"
        log.write_text(end_record(f"{number}.head", f"new{number}", start))
        records.write_text(json.dumps({
            "v": 1, "job_id": f"{number}.head", "host": f"new{number}", "user": "user001",
            "opened_ms": start * 1000, "closed_ms": (start + 600) * 1000, "closed_by": "epilogue",
            "cpu_usec": 550_000_000, "node_slots": 16}) + "\n")
        return self.bench.run("reconcile", log, "--records", records)

    def waive(self, number: int) -> Cost:
        return self.bench.run("waive", 108_000 + number, "--reason", "benchmark")


def small_changes(small: History, large: History) -> None:
    small.load()
    large.load()
    changes: dict[str, Callable[[History, int], Cost]] = {
        "adding a day": History.add_day, "one job on a new node": History.job_on_new_node,
        "waiving one old job": History.waive}
    for name, change in changes.items():
        # They take turns, so that a slow spell of the machine falls on both.
        pairs = [(change(small, n), change(large, n)) for n in range(small.bench.repeats)]
        less, more = (median_of(list(costs)) for costs in zip(*pairs))
        print(f"{name:<34}{less}  {more}  {more.seconds / less.seconds:.1f} x", flush=True)


class Bank:
    """Half of the payers run a job each day. All months but the last two are closed.

    Each payer has a monthly grant that carries over, and each ten share a yearly one.
    """

    def __init__(self, jobmeter: Path, folder: Path, months: int, payers: int) -> None:
        folder.mkdir()
        self.jobmeter, self.folder, self.days = jobmeter, folder, months * 30
        self.start = (int(time.time()) // 86_400 - self.days) * 86_400
        first = time.strftime("%Y-%m", time.gmtime(self.start))
        self.jobs, self.departments = self.days * payers // 2, payers // 10
        self.reconcile("history", "".join(
            self.record(n, n * 2 // payers, (n * 2 + n * 2 // payers) % payers)
            for n in range(self.jobs)))
        self.run(f"rate set --from {first} --currency EUR --charge SU=cores*hours")
        self.run(f"price set --from {first} --unit SU --price 0.04")
        self.run(f"price set --from {first} --unit SU --price 0.03 --above 5")
        self.run("payer import", self.write("payers.csv", "payer,parent\n" + "".join(
            f"p{n},d{n // 10}\n" for n in range(payers))))
        self.run("allocation import", self.write(
            "grants.csv", "payer,unit,amount,from,monthly,carry,yearly,shared\n"
            + "".join(f"p{n},SU,1,{first},yes,1,,\n" for n in range(payers))
            + "".join(f"d{n},SU,30,{first},,,yes,yes\n" for n in range(self.departments))))
        self.run("close --yes --month", time.strftime(
            "%Y-%m", time.gmtime(self.start + (self.days - 65) * 86_400)))

    def record(self, number: int, day: int, payer: int) -> str:
        return end_record(f"{number}.head", "n1", self.start + day * 86_400 + number % 99).replace(
            " jobname=", f" account=p{payer} jobname=")

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, words: str, *arguments: object) -> Cost:
        return timed(self.jobmeter, *words.split(), *arguments, "--db", self.folder / "bank.db")

    def reconcile(self, name: str, text: str) -> Cost:
        return self.run("reconcile --timezone UTC", self.write(name, text))

    def add_job(self, days_ago: int) -> Cost:
        self.jobs += 1
        return self.reconcile(f"job{self.jobs}", self.record(self.jobs, self.days - days_ago, 7))

    def check(self, _: int) -> Cost:
        return self.run("quote --check --user u --account p7 --hours 1")

    def check_under_site_limit(self, number: int) -> Cost:
        if number == 0:
            self.run("payer import", self.write("site.csv", "payer,parent\n" + "".join(
                f"d{n},site\n" for n in range(self.departments))))
            self.run("limit set --payer site --unit EUR --amount 999999 --from", time.strftime(
                "%Y-%m-%d", time.gmtime(time.time() - 365 * 86_400)))
        return self.check(number)


def ledger_changes(jobmeter: Path, scratch: Path) -> None:
    banks = [Bank(jobmeter, scratch / f"{months}x{payers}", months, payers)
             for months, payers in ((4, 1000), (40, 1000), (4, 10_000))]
    changes: dict[str, Callable[[Bank, int], Cost]] = {
        "one more job": lambda bank, _: bank.add_job(1),
        "a late job in a closed month": lambda bank, _: bank.add_job(65),
        "waiving a recent job": lambda bank, n: bank.run("waive --reason x", bank.jobs - 99 - n),
        "the submit check": Bank.check,
        "every balance": lambda bank, _: bank.run("balance"),
        "one more grant": lambda bank, n: bank.run(
            f"allocation grant --payer p{n} --unit SU --amount 1 --from 2020"),
        "the check, under a year's limit on all": Bank.check_under_site_limit}
    print(f"{'':<34}4 months of 1,000 payers, ten times the months, ten times the payers")
    for name, change in changes.items():
        rounds = [[change(bank, n) for bank in banks] for n in range(5)]
        base, longer, wider = (median_of(list(costs)) for costs in zip(*rounds))
        print(f"{name:<34}{base}  {longer}  {longer.seconds / base.seconds:.1f} x  "
              f"{wider}  {wider.seconds / base.seconds:.1f} x", flush=True)


def restarts(first: int, count: int) -> str:
    return "".join(
        f"{stamp(FIRST_DAY + 2 * n)};S;7.head;user=u group=g jobname=j queue=batch "
        f"start_count={n + 1} start={FIRST_DAY + 2 * n} exec_host=n1/0\n"
        f"{stamp(FIRST_DAY + 2 * n + 1)};R;7.head;\n" for n in range(first, first + count))


def large_jobs(jobmeter: Path, scratch: Path) -> None:
    def reconcile(db: str, lines: str) -> Cost:
        with (scratch / f"{db}.log").open("a") as log:
            log.write(lines)
        return timed(jobmeter, "reconcile", "--db", scratch / db, scratch / f"{db}.log")

    reconcile("loop", restarts(0, 60_000))
    cost = median_of([reconcile("loop", restarts(60_000 + n, 1)) for n in range(3)])
    print(f"{'one more restart after 60,000':<34}{cost}")
    reconcile("array", "".join(end_record(f"8[{n}].head", f"n{n % 500}", FIRST_DAY + n)
                               for n in range(100_000)))
    for form in ("table", "json"):
        cost = timed(jobmeter, "job", "--db", scratch / "array", "--format", form, 8)
        print(f"{'job on 100,000 tasks, as ' + form:<34}{cost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--jobs", type=int, default=100_000, help="of the smaller database")
    parser.add_argument("--work", type=Path, help="keep the generated files here for next time")
    parser.add_argument("--only-ledger", action="store_true", help="only the part with grants")
    options = parser.parse_args()
    jobmeter = options.jobmeter.resolve()
    with tempfile.TemporaryDirectory(prefix="jobmeter-bench-") as folder:
        scratch = Path(folder)
        ledger_changes(jobmeter, scratch)
        if options.only_ledger:
            return
        small, large = (History(Bench(jobmeter, options.work or scratch, jobs, 5), scratch)
                        for jobs in (options.jobs, 10 * options.jobs))
        with small, large:
            small_changes(small, large)
        large_jobs(jobmeter, scratch)


if __name__ == "__main__":
    main()
