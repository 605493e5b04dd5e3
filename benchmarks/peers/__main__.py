"""python -m benchmarks.peers [WORKLOAD ...] prints the table, and exits 1 if a goal is missed."""

import os
import sys
import tempfile

from benchmarks.peers import client, figures, service

WORKLOADS = {
    workload.__name__: workload
    for workload in (
        *(service.http, service.growth, service.start),
        *(client.log, client.imports, client.check),
        *(figures.pbo, figures.skill, figures.report),
    )
}


def main(names):
    if unknown := set(names) - set(WORKLOADS):
        sys.exit(f"Unknown workload {min(unknown)!r}. Choose from: {', '.join(WORKLOADS)}.")
    print("| Work | Trial Ledger | Peer | Ratio | Goal | Met |\n|---|---|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRIAL_LEDGER_HOME"] = home
        for name in names or WORKLOADS:
            for result in WORKLOADS[name]():
                print(result, flush=True)
                missed |= not result.met
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
