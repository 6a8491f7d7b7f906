"""Records the vectors again from the installed TensorFlow, and compares them with the committed.

    python vectors/tensorflow/record.py FOLDER

It exits 0 if every answer is the same, 1 if one differs and 2 if it could not
record. Racing histories differ from run to run: judge them with sluice check.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import answers
import graphs
import histories
import programs
from runtime import SOURCE, tf

Row = TypeVar("Row")

COMMITTED = Path(__file__).resolve().parent.parent / "recorded"


def record_stepped(name: str, folder: Path) -> bool:
    """Record a file of stepped histories. Report whether all results and messages are the same."""
    old = histories.read(COMMITTED / name)
    with closing(histories.Recorder(SOURCE)) as recorder:
        new = [recorder.stepped(history) for history in old]
    histories.write(folder / name, new)
    differences = []
    for before, after in zip(old, new, strict=True):
        steps = zip(histories.outcome(before), histories.outcome(after), strict=True)
        for (step, want), (_, got) in steps:
            if got != want:
                differences.append(_difference(f"{before[0]['name']}, after {step}", got, want))
                break
    return _report(name, len(old), differences)


def record_racing(name: str, folder: Path) -> bool:
    """Record a file of racing histories, which have no one right outcome to compare."""
    with closing(histories.Recorder(SOURCE)) as recorder:
        new = [recorder.racing(history) for history in histories.read(COMMITTED / name)]
    histories.write(folder / name, new)
    print(f"{name}: {len(new)} recorded, not compared; judge them with sluice check")
    return True


def record_answers(name: str, folder: Path) -> bool:
    """Record a JSON file's tables. Report whether every row is the same."""
    document = json.loads((COMMITTED / name).read_text(encoding="utf-8"))
    document["source"] = document["source"].replace("TensorFlow 2.19.1", SOURCE)

    def table(key: str, ask: Callable[[list[Row]], list[Row]]) -> bool:
        old, document[key] = document[key], ask(document[key])
        texts = [
            [json.dumps(row, sort_keys=True) for row in pair]
            for pair in zip(document[key], old, strict=True)
        ]
        differences = [
            _difference(f"row {number}", [got], [want])
            for number, (got, want) in enumerate(texts, start=1)
            if got != want
        ]
        return _report(f"{name}, {key}", len(old), differences)

    def each(ask: Callable[[Row], Row]) -> Callable[[list[Row]], list[Row]]:
        return lambda rows: [ask(row) for row in rows]

    match name:
        case "optional-wire.json":
            same = [table("cases", each(answers.wire)), table("unusual", each(answers.unusual))]
        case "user-pipelines.json":
            same = [table("cases", each(answers.pipeline)), table("seeds", each(answers.seeds))]
        case "programs.json":
            same = [table("cases", each(programs.order))]
        case "graphs.json":
            same = [table("cases", each(graphs.values))]
        case "traps.json":
            same = [table("cases", each(programs.trap))]
        case "random-ops.json":
            same = [table("cases", each(programs.calls))]
        case _:  # The "blocks" of philox.json are Random123's, and are copied as they are.
            same = [table("tf_streams", answers.streams), table("tf_two_skips", answers.streams)]
    with (folder / name).open("x", encoding="utf-8") as file:
        if document.keys() == {"source", "cases"}:  # a row to a line
            rows = ",\n".join(json.dumps(row) for row in document["cases"])
            file.write(f'{{"source": {json.dumps(document["source"])}, "cases": [\n{rows}\n]}}\n')
        else:
            json.dump(document, file, indent=1)
    return all(same)


def _difference(where: str, got: Sequence[str], want: Sequence[str]) -> str:
    return f"  {where}\n    now:       {' '.join(got)}\n    committed: {' '.join(want)}"


def _report(name: str, total: int, differences: list[str]) -> bool:
    print(f"{name}: {total - len(differences)} of {total} the same", *differences, sep="\n")
    return not differences


# All that TensorFlow 2 can answer. It has neither ObtainNext nor the dialect tf0.
FILES = {
    "queue-edges.jsonl.gz": record_stepped,
    "queue-stepped.jsonl.gz": record_stepped,
    "queue-racing.jsonl.gz": record_racing,
    "random-dataset.jsonl.gz": record_stepped,
    "shuffle-dataset.jsonl.gz": record_stepped,
    "dataset-stages.jsonl.gz": record_stepped,
    "optional.jsonl.gz": record_stepped,
    "optional-wire.json": record_answers,
    "user-pipelines.json": record_answers,
    "programs.json": record_answers,
    "graphs.json": record_answers,
    "traps.json": record_answers,
    "random-ops.json": record_answers,
    "philox.json": record_answers,
}


def main() -> int:
    """Record what the command line asks for, and return the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--only",
        action="append",
        choices=FILES,
        metavar="FILE",
        help="record only this file, one of %(choices)s; may be repeated",
    )
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    names = dict.fromkeys(arguments.only or FILES)
    try:
        if folder.resolve().is_relative_to(COMMITTED):
            parser.error("the committed recordings are never written to: name another folder")
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            parser.error(f"{str(folder)!r} is not empty")
        same = [FILES[name](name, folder) for name in names]
    except (OSError, subprocess.CalledProcessError, tf.errors.OpError) as error:
        print(f"record.py: {error}", file=sys.stderr)
        return 2
    return 0 if all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
