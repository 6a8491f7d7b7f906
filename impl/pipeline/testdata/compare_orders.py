"""Compares `sluice order` with real TensorFlow on random pipelines.

    python impl/pipeline/testdata/compare_orders.py ./sluice --count 500

It needs TensorFlow 2.19.1. It prints each pipeline on which the two differ, and
then exits with status 1.
"""

import argparse
import json
import random
import subprocess
import sys

import tensorflow as tf

LOOPS = 3


def draw_seed(rng: random.Random, may_be_none: bool) -> int | None:
    seeds: list[int | None] = [0, 1, 42, -5, 2**31 - 1, 2**70, rng.getrandbits(40)]
    if may_be_none:
        seeds += [None] * 3
    return rng.choice(seeds)


def draw_pipeline(rng: random.Random, has_global_seed: bool) -> str:
    """Returns a seeded pipeline that ends."""

    def seed() -> int | None:
        return draw_seed(rng, has_global_seed)

    def flag() -> bool:
        return rng.random() < 0.8

    text = rng.choice(
        [
            f"range({rng.randint(0, 9)})",
            f"range({rng.randint(1, 4)})",
            f"range({rng.randint(3, 9)}, -4, -{rng.randint(1, 3)})",
            f"random({seed()}, {flag()})",
            f"from_tensor_slices({[[i, -i] for i in range(rng.randint(1, 6))]})",
        ]
    )
    endless = text.startswith("random")
    if endless and rng.random() < 0.5:
        # Each element now costs a pair of seeds, so any read-ahead shows in later loops.
        text, endless = text + f".take(1).repeat({rng.randint(2, 4)})", False
    for _ in range(rng.randint(1, 7)):
        method = rng.choice(["shuffle", "repeat"] * 3 + ["take", "skip", "batch"])
        if method == "shuffle":
            size = rng.choice([1, 2, 3, 5, 8, 50] + [-2, -2] * (not endless))
            text += f".shuffle({size}, seed={seed()}, reshuffle_each_iteration={flag()})"
        elif method == "repeat":
            count = rng.choice([1, 2, 3, 6, None, -1] * 4 + [0, -3])
            text += f".repeat({count})"
            endless = endless or count is None or count < 0
        elif method == "take":
            limit = rng.choice([-1, -4, 0, 1, 2, 3, 5, 7, 11])
            text += f".take({limit})"
            endless = endless and limit < 0
        elif method == "skip":
            text += f".skip({rng.choice([0, 0, 1, 2, 5] * 3 + [-1])})"
        else:
            text += f".batch({rng.randint(1, 4)}, drop_remainder={not flag()})"
    if endless or rng.random() < 0.5:
        text += f".take({rng.randint(1, 25)})"
    return text


def ask_tensorflow(text: str, global_seed: int | None, rewrites: bool) -> list[str] | None:
    """Returns each loop as JSON, or None if the pipeline fails."""
    tf.random.set_seed(global_seed)
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    try:
        dataset = eval("tf.data.Dataset." + text)  # the text is draw_pipeline's
        if not rewrites:
            dataset = dataset.with_options(options)
        loops = [[element.numpy().tolist() for element in dataset] for _ in range(LOOPS)]
    except tf.errors.InvalidArgumentError:
        return None
    return [json.dumps(loop, separators=(",", ":")) for loop in loops]


def ask_sluice(
    program: str, text: str, global_seed: int | None, rewrites: bool
) -> list[str] | None:
    flags = [
        "--json",
        f"--loops={LOOPS}",
        f"--global-seed={global_seed}",
        f"--no-rewrites={not rewrites}",
    ]
    done = subprocess.run(
        [program, "order", text, *flags], capture_output=True, text=True, check=False
    )
    return done.stdout.splitlines() if done.returncode == 0 else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sluice", help="the path of the sluice program")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    rng = random.Random(args.seed)
    failed = differences = 0
    for _ in range(args.count):
        global_seed = draw_seed(rng, may_be_none=True)
        text = draw_pipeline(rng, global_seed is not None)
        rewrites = rng.random() < 0.8
        want = ask_tensorflow(text, global_seed, rewrites)
        got = ask_sluice(args.sluice, text, global_seed, rewrites)
        if got != want:
            differences += 1
            print(f"{text}, {global_seed=}, {rewrites=}\n  got  {got}\n  want {want}", flush=True)
        elif want is None:
            failed += 1
    print(f"{args.count} pipelines: {differences} differ, {failed} fail in both")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
