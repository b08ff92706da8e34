"""Answers like the Slurm program that it is told to be, from slurm.json, and changes that file."""

import json
import os
import sys

path = os.path.join(os.environ["STAND_IN_FOLDER"], "slurm.json")
with open(path) as file:
    state = json.load(file)
program, *words = sys.argv[1:]


def option(name):
    return next((word.split("=", 1)[1] for word in words
                 if word.lstrip("-").lower().startswith(name + "=")), None)


def table(rows):
    names = option("format").replace(":|", "").split(",")
    end = "|\n" if program == "squeue" else "\n"
    rows = [dict(zip(names, names)), *rows]
    return "".join("|".join(str(row.get(name, "")) for name in names) + end for row in rows)


def set_on(row, word):
    name, value = word.split("=", 1)
    if name in ("GrpTRES", "GrpTRESMins"):
        tres, count = value.split("=")
        kept = [one for one in row.get(name, "").split(",") if one and one.split("=")[0] != tres]
        value = ",".join(sorted(kept + ([] if count == "-1" else [value])))
    elif name == "QOS" and value[:1] in ("+", "-"):
        assert not row.get(name), "a real one would change the list that is there"
    row[name] = value
    if value in ("", "-1"):
        del row[name]


def modify():
    if state.get("refuses"):
        sys.exit("sacctmgr: error: Access/permission denied")
    is_user = "user" in words
    wanted = {"Account": option("account") if is_user else option("name"),
              "User": option("name") if is_user else "",
              "Partition": (option("partition") or "").strip('"')}
    (row,) = [row for row in state["assoc"] if all(row.get(k, "") == v for k, v in wanted.items())]
    for word in words[words.index("set") + 1:]:
        set_on(row, word)


def answer():
    if program == "scontrol" and "config" in words:
        return "".join(f"{key} = {value}\n" for key, value in state["config"].items())
    if program == "scontrol" and "partition" in words:
        return "".join(f"PartitionName={name} {rest}\n" for name,
                       rest in state["partition"].items())
    if program == "sshare":
        zero = "cpu=0,billing=0,gres/gpu=0"
        return table({"GrpTRESRaw": zero, "TRESRunMins": zero, **row} for row in state["assoc"])
    if program == "squeue":
        return table(job for job in state["pending"]
                     if option("jobs") in (None, job["JobArrayID"].split("_")[0]))
    if program in ("sreport", "sacct"):
        return table(state[program])
    if "show" in words:
        rows = state[words[words.index("show") + 1]]
        return table(row for row in rows if "OnlyDefaults" not in words or row.get("default"))
    if program == "scontrol":
        (job,) = [job for job in state["pending"] if job["JobArrayID"] == option("jobid")]
        job["QOS"] = option("qos")
    else:
        modify()
    with open(path, "w") as file:
        json.dump(state, file)
    return ""


text = answer()
fault = state.get("faults", {}).get(program)
print({"empty": "", "cut": text[:-3], "header": text[:text.find("\n") + 1]}.get(fault, text),
      end="")
