"""Times `usage import` of a day's readings, as the history of them grows.

The days lie ahead, so that each import is the latest, as it is at night. One for a day long past
also prices the days to which it is carried.
"""

import argparse
import random
import tempfile
from datetime import date, timedelta
from pathlib import Path

from reconcile_speed import timed

HEADER = ("mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:"
          "blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:filesUsage:filesQuota:"
          "filesLimit:filesInDoubt:filesGrace:remarks:quota:defQuota:fid:filesetname:\n")


def report(owners: int, chance: random.Random) -> str:
    return HEADER + "".join(
        f"mmrepquota::0:1:::work:GRP:{1000 + number}:g{number}:{chance.randrange(1 << 32)}:"
        f"{1 << 32}:{1 << 33}:0:none:{chance.randrange(10**6)}:0:0:0:none:e:on:off:::\n"
        for number in range(owners))


def measure(jobmeter: Path, work: Path, options: argparse.Namespace) -> None:
    def step(name: str, words: str, *more: str | Path) -> None:
        cost = timed(jobmeter, *words.split(), *more, "--db", work / "bench.db", is_quiet=True)
        if name:
            print(f"{name:<44}{cost}", flush=True)

    step("", "site set --timezone UTC")
    step("", "rate set --from 2020 --currency EUR --item work --charge",
         "EUR = 8 * max(0, used_tb - 1) * months")
    if options.payers < options.owners:
        (work / "payers.csv").write_text("payer,group\n" + "".join(
            f"p{number % options.payers},g{number}\n" for number in range(options.owners)))
        step("", "payer import", work / "payers.csv")
    chance = random.Random(1)
    first = (date.today() + timedelta(31)).replace(day=1)
    for number in range(1, options.days + 1):
        day = first + timedelta(number - 1)
        (work / "report").write_text(report(options.owners, chance))
        is_shown = number == 1 or (day + timedelta(1)).day == 1
        step(f"day {number}" if is_shown else "", f"usage import --item work --on {day}",
             work / "report")
    month = f"{first:%Y-%m}"
    step("a month's invoices", f"invoice --summary --month {month}")
    step("a month's report", f"report items --month {month}")
    print(f"The database has {(work / 'bench.db').stat().st_size / 1e6:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobmeter", type=Path, default=Path("build/jobmeter"))
    parser.add_argument("--owners", type=int, default=50_000)
    parser.add_argument("--payers", type=int, default=2_000)
    parser.add_argument("--days", type=int, default=365)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="jobmeter-bench-") as work:
        measure(options.jobmeter.resolve(), Path(work), options)


if __name__ == "__main__":
    main()
