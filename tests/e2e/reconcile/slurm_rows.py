"""Makes sacct's rows and node records, for the tests and for the stand-in sacct."""

import json

START = 1709546400
COLUMNS = ("JobID JobIDRaw Cluster User Group Account Partition QOS Submit Start End ElapsedRaw "
           "Timelimit State ExitCode NNodes AllocCPUS AllocTRES NodeList TotalCPU JobName").split()


def job(number=1, start=START, **fields):
    return {"JobID": number, "JobIDRaw": number, "Cluster": "elm", "User": "wren", "Group": "owls",
            "Account": "birds", "Partition": "main", "QOS": "normal", "Submit": start - 60,
            "Start": start, "End": start + 3600, "ElapsedRaw": 3600, "Timelimit": "02:00:00",
            "State": "COMPLETED", "ExitCode": "0:0", "NNodes": 1, "AllocCPUS": 2,
            "AllocTRES": "billing=2,cpu=2,mem=4G,node=1", "NodeList": "n1", "TotalCPU": "01:30:00",
            "JobName": "demo", **fields}


def export(*jobs, columns=COLUMNS, delimiter="|", header=True, steps=True):
    rows = [dict(zip(columns, columns))] if header else []
    for one in jobs:
        rows.append(one)
        if steps:
            rows.append({**one, "JobID": f"{one['JobID']}.batch", "User": "", "JobName": "batch",
                         "JobIDRaw": f"{one['JobIDRaw']}.batch"})
    return "".join(delimiter.join(str(row.get(name, "")) for name in columns) + "\n"
                   for row in rows)


def node_record(number=1, cpu_s=7000, host="n1", start=START, **fields):
    return json.dumps({"v": 1, "job_id": str(number), "host": host, "user": "wren",
                       "opened_ms": start * 1000, "closed_ms": (start + 3600) * 1000,
                       "closed_by": "epilogue", "cpu_usec": cpu_s * 10**6, **fields},
                      separators=(",", ":")) + "\n"
