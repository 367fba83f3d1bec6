"""Run the benchmarks and print one table of ratios. Arguments go to pytest: ``-k forest``, or a file."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).parent.parent


def run_suites(arguments):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.json")
        command = [sys.executable, "-m", "pytest", "-q", "-rs", "--benchmark-quiet"]
        command += [
            "-o",
            "python_files=bench_*.py",
            "-o",
            "testpaths=benchmarks",
            f"--benchmark-json={output}",
        ]
        status = subprocess.run([*command, *arguments], cwd=ROOT, stdout=sys.stderr).returncode
        return status, json.loads(output.read_text() or "{}") if output.exists() else {}


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{figure(seconds / size)} {unit}"
    return None


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def mean_seconds(cases, among):
    return geometric_mean(cases[case]["seconds"] for case in among)


def row(job, side, cases, ours):
    last = [*cases.values()][-1]
    seconds = mean_seconds(cases, cases)
    ratio, goal = "", ""
    if side != "mscfast" and (shared := cases.keys() & ours.keys()):
        times = mean_seconds(cases, shared) / mean_seconds(ours, shared)
        ratio = f"{figure(times)}×"
        if last["target"]:
            goal = f"{last['target']:g}× {'met' if times >= last['target'] else 'MISSED'}"
    if last["limit"]:
        goal = f"{duration(last['limit'])} {'met' if seconds <= last['limit'] else 'MISSED'}"
    notes = [last["note"], f"timed on 1/{figure(last['scale'])} of the job" if last["scale"] != 1 else ""]
    return f"| {job} | {side} | {duration(seconds)} | {ratio} | {goal} | {'; '.join(filter(None, notes))} |"


def hardware(machine):
    import numpy  # noqa: F401  (loads the BLAS that is described)
    from threadpoolctl import threadpool_info

    from mscfast import _core

    blas = ", ".join(f"{lib['internal_api']} {lib.get('architecture')}" for lib in threadpool_info())
    return (
        f"{machine['cpu']['brand_raw']}, {machine['cpu']['count']} cores, {machine['system']}, "
        f"Python {machine['python_version']}; kernels: {_core.instruction_set()}; BLAS: {blas}."
    )


def main():
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # both sides get the BLAS that users get
        os.environ.pop(name, None)
    status, results = run_suites(sys.argv[1:])
    jobs = defaultdict(lambda: defaultdict(dict))
    for timing in (benchmark["extra_info"] for benchmark in results.get("benchmarks", [])):
        if timing:
            jobs[timing["job"]][timing["side"]][timing["case"]] = timing
    if jobs:
        print(hardware(results["machine_info"]), end="\n\n")
        print("| job | side | time | its time ÷ ours | target | notes |\n|---|---|---|---|---|---|")
    for job, sides in jobs.items():
        for position, side in enumerate(sorted(sides, key=lambda side: side != "mscfast")):
            print(row("" if position else job, side, sides[side], sides.get("mscfast", {})))
    return status


if __name__ == "__main__":
    sys.exit(main())
