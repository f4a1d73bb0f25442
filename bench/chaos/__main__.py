"""Exits with 1 if the broker broke its promise."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop

from bench.chaos.run import Plan, run

parser = argparse.ArgumentParser(prog="python -m bench.chaos", description=__doc__)
parser.add_argument("--seed", type=int, default=Plan.seed)
parser.add_argument("--operations", type=int, default=Plan.operations, help="at least this many")
parser.add_argument("--faults", type=int, default=Plan.faults)
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="bellpull-chaos-"))
print(f"The logs and the history are in {folder}, which stays if the run fails.", flush=True)
report = uvloop.run(run(Plan(options.seed, options.operations, options.faults), folder))
print(report)
if report.violations:
    sys.exit(1)
shutil.rmtree(folder)
