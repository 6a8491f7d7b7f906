"""Compares `sluice order` and `sluice random` with the installed TensorFlow, on made-up input.

    python vectors/tensorflow/compare.py ./sluice --programs 2000 --calls 2000

It prints each case on which the two differ, and then exits with status 1. A
program of which sluice says that it cannot give TensorFlow's order is counted
apart, and another takes its place.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import warnings
from collections import Counter

import numpy as np

import inventions
import programs
from programs import Calls, Json, Order
from runtime import tf

# How far a standard normal may be from TensorFlow's, in units in the last place.
NORMAL_ULPS = {"float16": 0, "bfloat16": 0, "float32": 0, "float64": 6}


def ask(sluice: str, arguments: list[str], text: str) -> tuple[list[Json] | None, str]:
    """Return each line that sluice prints, or None if it fails, and its standard error."""
    done = subprocess.run(
        [sluice, *arguments, "-"], input=text, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        return None, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def compare_order(sluice: str, row: Order) -> str:
    """Return how the two compare on one program."""
    names = row.get("read", [])
    flags = [
        "--json",
        f"--loops={len(row['loops']) // max(len(names), 1)}",
        f"--global-seed={row['global_seed']}",
        f"--fit={row.get('fit', False)}",
        f"--graph={row.get('graph', False)}",
        f"--no-rewrites={row.get('no_rewrites', False)}",
        *(f"--read={name}" for name in names),
        *([f"--steps-per-epoch={row['steps_per_epoch']}"] if "steps_per_epoch" in row else []),
    ]
    got, notes = ask(sluice, ["order", *flags], row["program"])
    if "order is not fixed" in notes or "order is another from here on" in notes:
        return "warned of"
    notes = re.sub(r".*are the same object.*\n", "", notes)  # true of any graph that has == or !=
    if "the program ends here" in notes:
        got = None
    try:
        want = programs.order(row)["loops"]
    except (tf.errors.InvalidArgumentError, TypeError, ValueError) as error:
        want, notes = None, f"{notes}{str(error)[:300]}\n"
    if got == want and not (got is not None and notes):
        return "the same" if want is not None else "refused by both"
    print(
        f"{row['program']}\n  {' '.join(flags)}\n  got  {got}\n  want {want}\n{notes}", flush=True
    )
    return "DIFFERENT"


def ulps(got: list[Json], want: list[Json], dtype: str, mean: float) -> float:
    """Return the largest difference, in ULPs of a value or of its distance from mean."""
    a, b = np.array(got, np.float64), np.array(want, np.float64)
    digits, lowest = {"float16": (11, -24), "bfloat16": (8, -133), "float32": (24, -149)}.get(
        dtype, (53, -1074)
    )
    _, exponents = np.frexp(np.maximum(abs(b), abs(b - mean)))
    return float(np.max(abs(a - b) / 2.0 ** np.maximum(exponents - digits, lowest), initial=0))


def compare_calls(sluice: str, row: Calls) -> str:
    """Return how the two compare on one random op."""
    flags = [f"--calls={len(row['calls'])}", f"--global-seed={row['global_seed']}"]
    got, notes = ask(sluice, ["random", *flags], row["expression"])
    want = programs.calls(row)["calls"]
    last = row["expression"].splitlines()[-1]
    if got is not None and got == want and not notes:
        a, b = np.array(got), np.array(want)
        if a.dtype.kind != "f" or np.array_equal(np.signbit(a), np.signbit(b)):
            return "the same"
    elif got is not None and "normal" in last and "tf.float64" in last:
        dtype = "float64"
        [mean] = re.findall(r"mean=([^,]+)", last) or ["0"]
        # Scaling can double the distance in units, and rounds twice more.
        bound = 2 * NORMAL_ULPS[dtype] + 2 if "stddev" in last else NORMAL_ULPS[dtype]
        if ulps(got, want, dtype, float(mean)) <= bound:
            return "normals within the bound"
    print(f"{row['expression']}\n  {flags}\n  got  {got}\n  want {want}\n{notes}", flush=True)
    return "DIFFERENT"


def measure_normals(sluice: str, dtype: str, count: int) -> str:
    """Print how far that many standard normals are from TensorFlow's."""
    expression = f"tf.random.normal([{count}], dtype=tf.{dtype}, seed=1)"
    got, _ = ask(sluice, ["random"], expression)
    want = programs.calls({"expression": expression, "global_seed": None, "calls": [0]})["calls"]
    worst = ulps(got or [], want, dtype, 0)
    print(f"{dtype}: {np.mean(np.array(got) == np.array(want)):.4%} exact, at most {worst:g} ULPs")
    return "within the bound" if worst <= NORMAL_ULPS[dtype] else "DIFFERENT"


def main() -> int:
    """Make the comparisons that the command line asks for, and return the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sluice", help="the path of the sluice program")
    parser.add_argument("--programs", type=int, default=0, help="to read with for loops")
    parser.add_argument("--graphs", type=int, default=0, help="to build in a graph")
    parser.add_argument("--fits", type=int, default=0, help="to give to Keras's fit")
    parser.add_argument("--calls", type=int, default=0, help="of random ops")
    parser.add_argument("--normals", type=int, default=0, help="of each dtype, to measure")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    tf.get_logger().setLevel("ERROR")
    warnings.simplefilter("ignore")

    rng = random.Random(args.seed)
    tallies: dict[str, Counter[str]] = {}
    for mode, count in ("loop", args.programs), ("graph", args.graphs), ("fit", args.fits):
        tally = tallies[f"programs ({mode})"] = Counter()
        while tally.total() - tally["warned of"] < count:
            tally[compare_order(args.sluice, inventions.program(rng, mode))] += 1
    tallies["calls"] = Counter(
        compare_calls(args.sluice, inventions.call(rng)) for _ in range(args.calls)
    )
    tallies["normals"] = Counter(
        measure_normals(args.sluice, dtype, args.normals) for dtype in NORMAL_ULPS if args.normals
    )
    for name, tally in tallies.items():
        if tally:
            print(f"{name}: {', '.join(f'{n} {outcome}' for outcome, n in tally.most_common())}")
    if not any(tallies.values()):
        parser.error("there is nothing to compare")
    return 1 if any(tally["DIFFERENT"] for tally in tallies.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
