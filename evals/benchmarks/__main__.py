"""Runs each benchmark, whatever became of the one before, and ends with one table of their figures.

It exits 1 if a benchmark failed or a figure missed its target.
"""

import argparse
import ast
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from evals.benchmarks import BINARIES, _figures
from harness import REPOSITORY

MODULES = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}


@dataclass(frozen=True)
class Outcome:
    command: list[str]
    figures: list[_figures.Figure]
    failure: str | None
    seconds: float

    @property
    def is_good(self) -> bool:
        return not self.failure and all(figure.is_met for figure in self.figures)


def run(command: list[str]) -> Outcome:
    name, *options = command
    print(f"\n== {shlex.join(command)}", flush=True)
    with tempfile.NamedTemporaryFile() as file:
        environment = {**os.environ, "BRIDLE_BINARIES": str(BINARIES), _figures.FILE_VARIABLE: file.name}
        started = time.monotonic()
        program = [sys.executable, "-u", "-m", f"evals.benchmarks.{name}", *options]
        status = subprocess.run(program, env=environment, check=False).returncode
        figures = _figures.read(Path(file.name))
    failure = f"exit status {status}" if status else None if figures else "no figures"
    return Outcome(command, figures, failure, time.monotonic() - started)


def table(outcomes: list[Outcome]) -> str:
    rows = [["Benchmark", "Figure", "Measured", "Target", "Met"], ["---"] * 5]
    for outcome in outcomes:
        name = outcome.command[0]
        for figure in outcome.figures:
            verdict = "" if not figure.target else "yes" if figure.is_met else "NO"
            rows.append([name, figure.name, figure.measured, figure.target, verdict])
        if outcome.failure:
            rows.append([name, "the benchmark failed", outcome.failure, "", "NO"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def method(outcome: Outcome) -> str:
    source = ast.parse(MODULES[outcome.command[0]].read_text(encoding="utf-8"))
    return f"## {shlex.join(outcome.command)}\n\n{ast.get_docstring(source)}\n\nIt took {outcome.seconds:.0f} s."


def main() -> None:
    parser = argparse.ArgumentParser(prog="evals.benchmarks", description=__doc__)
    parser.add_argument("commands", nargs="*", type=shlex.split, metavar="'NAME [OPTION...]'", help="[default: all]")
    parser.add_argument("--skip", action="append", default=[], choices=MODULES, metavar="NAME")
    parser.add_argument("--output", type=Path, default=REPOSITORY / "dist" / "bench.md", help="for the table")
    options = parser.parse_args()
    commands = options.commands or [[name] for name in MODULES]
    for command in commands:
        if not command or command[0] not in MODULES:
            parser.error(f"there is no benchmark {shlex.join(command[:1])!r}. They are: {', '.join(MODULES)}")

    options.output.parent.mkdir(parents=True, exist_ok=True)
    outcomes = []
    for command in (command for command in commands if command[0] not in options.skip):
        outcomes.append(run(command))
        # After each one, so that an interruption loses nothing.
        parts = [f"# Benchmarks on {os.cpu_count()} cores", table(outcomes), *map(method, outcomes)]
        options.output.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    print(f"\n{table(outcomes)}\n\nThis table is in {options.output}, with each benchmark's method.")
    if bad := [outcome.command[0] for outcome in outcomes if not outcome.is_good]:
        sys.exit(f"error: these failed or missed a target: {', '.join(bad)}")


if __name__ == "__main__":
    main()
