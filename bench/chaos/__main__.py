"""Breaks a real deployment under load, and exits with 1 if it did not keep its promise."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop

from bench.chaos import failover
from bench.chaos.run import Plan, run


async def faults(plan: Plan, folder: Path) -> bool:
    report = await run(plan, folder)
    print(report)
    return not report.violations


async def failovers(plan: Plan, folder: Path) -> bool:
    outcomes = []
    for trial in failover.TRIALS:
        outcomes.append(await failover.run(trial, plan.seed, Path(tempfile.mkdtemp(dir=folder))))
        print(outcomes[-1], flush=True)
    return not any(outcome.broken_promises for outcome in outcomes)


SCENARIOS = {"faults": faults, "failover": failovers}

parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
parser.add_argument("scenario", nargs="?", choices=SCENARIOS, default="faults")
parser.add_argument("--seed", type=int, default=Plan.seed)
parser.add_argument("--operations", type=int, default=Plan.operations, help="at least this many")
parser.add_argument("--faults", type=int, default=Plan.faults)
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="bellpull-chaos-"))
print(f"The logs and the data are in {folder}, which stays if the run fails.", flush=True)
plan = Plan(options.seed, options.operations, options.faults)
if not uvloop.run(SCENARIOS[options.scenario](plan, folder)):
    sys.exit(1)
shutil.rmtree(folder)
