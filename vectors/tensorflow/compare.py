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
from collections.abc import Callable

import numpy as np

import graphs
import inventions
import programs
from programs import Calls, Json, Order
from runtime import tf

# How far a standard normal may be from TensorFlow's, in units in the last place.
NORMAL_ULPS = {"float16": 0, "bfloat16": 0, "float32": 0, "float64": 6}


# What sluice may say of a made-up program, in place of an answer.
NOT_FIXED = re.compile("order is not fixed|order is another|close to the border|graph cannot say")
SET_ASIDE = "set aside"

REFUSALS = (tf.errors.InvalidArgumentError, TypeError, ValueError)


def ask(sluice: str, arguments: list[str], given: str | bytes) -> tuple[list[Json] | None, str]:
    """Return each line that sluice prints, or None if it fails, and its standard error."""
    data = given.encode() if isinstance(given, str) else given
    done = subprocess.run([sluice, *arguments, "-"], input=data, capture_output=True, check=False)
    if done.returncode != 0:
        return None, f"exit {done.returncode}: {done.stderr.decode()}"
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.decode()


def judge(
    row: Order, got: list[Json] | None, notes: str, loops: Callable[[], list[list[Json]]]
) -> str:
    """Return how sluice's answer compares with TensorFlow's loops."""
    if got is None and NOT_FIXED.search(notes):
        return SET_ASIDE
    mistake = notes.startswith("exit 2") or "the program ends here" in notes
    notes = re.sub(r".*are the same object.*\n", "", notes)  # true of any graph that has == or !=
    try:
        want = loops()
    except REFUSALS as error:
        if got is None and mistake:
            return "refused by both"
        want, notes = None, f"{notes}{str(error)[:300]}\n"
    if got == want and not notes:
        return "the same"
    settings = {key: value for key, value in row.items() if key not in ("program", "loops")}
    print(f"{row['program']}\n  {settings}\n  got  {got}\n  want {want}\n{notes}", flush=True)
    return "DIFFERENT"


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
    return judge(row, got, notes, lambda: programs.order(row)["loops"])


def compare_graphdef(sluice: str, row: Order, roundtrip: str | None = None) -> str:
    """Return how the two compare on a program's graph.

    With roundtrip, TensorFlow must also run the graph that sluice writes of it to the same loops.
    """
    count = len(row["loops"])
    [dataset] = programs.datasets_of(row)
    graph = graphs.write(dataset)
    got, notes = ask(sluice, ["order", "--json", f"--loops={count}", "--graphdef"], graph)
    outcome = judge(row, got, notes, lambda: graphs.loops(dataset, count))
    if roundtrip is None or outcome != "the same":
        return outcome
    done = subprocess.run([roundtrip], input=graph, capture_output=True, check=False)
    if done.returncode != 0:
        return judge(row, None, done.stderr.decode(), lambda: graphs.loops(dataset, count))
    return judge(row, got, "", lambda: graphs.loops(graphs.read(done.stdout, dataset), count))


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
    parser.add_argument("--graphdefs", type=int, default=0, help="to read as serialized graphs")
    parser.add_argument("--roundtrips", type=int, default=0, help="to read so, and write back")
    parser.add_argument("--roundtrip", help="the path of impl/pipeline/testdata/roundtrip, built")
    parser.add_argument("--calls", type=int, default=0, help="of random ops")
    parser.add_argument("--normals", type=int, default=0, help="of each dtype, to measure")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.roundtrips and not args.roundtrip:
        parser.error("--roundtrips needs --roundtrip")
    tf.get_logger().setLevel("ERROR")
    warnings.simplefilter("ignore")

    rng = random.Random(args.seed)
    tallies: dict[str, Counter[str]] = {}

    def compare(mode: str) -> str:
        if mode == "roundtrip":
            return compare_graphdef(args.sluice, inventions.without_functions(rng), args.roundtrip)
        if mode == "graphdef":
            return compare_graphdef(args.sluice, inventions.program(rng, mode))
        return compare_order(args.sluice, inventions.program(rng, mode))

    for mode, count in {
        "loop": args.programs,
        "graph": args.graphs,
        "fit": args.fits,
        "graphdef": args.graphdefs,
        "roundtrip": args.roundtrips,
    }.items():
        tally = tallies[f"programs ({mode})"] = Counter()
        while tally.total() - tally[SET_ASIDE] < count:
            tally[compare(mode)] += 1
            if tally[SET_ASIDE] > count + 10:
                sys.exit(f"sluice sets most programs aside ({mode})")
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
