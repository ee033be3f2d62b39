"""A benchmark's figures and their targets. They reach `make bench` through a file, which outlasts a crash."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

FILE_VARIABLE = "BRIDLE_FIGURES"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def measured(self) -> str:
        return self._with_unit(self.value)

    @property
    def target(self) -> str:
        bounds = {"at most": self.at_most, "at least": self.at_least}
        return ", ".join(f"{word} {self._with_unit(bound)}" for word, bound in bounds.items() if bound is not None)

    @property
    def is_met(self) -> bool:
        """True where there is no target. NaN meets none."""
        is_low_enough = self.at_most is None or self.value <= self.at_most
        return is_low_enough and (self.at_least is None or self.value >= self.at_least)

    def _with_unit(self, number: float) -> str:
        digits = f"{number:,.0f}" if abs(number) >= 999 else f"{number:.3g}"
        return f"{digits} {self.unit}".strip()


def record(
    name: str, value: float, unit: str = "", *, at_most: float | None = None, at_least: float | None = None
) -> None:
    figure = Figure(name, value, unit, at_most, at_least)
    verdict = f"  (target {figure.target}: {'met' if figure.is_met else 'MISSED'})" if figure.target else ""
    print(f"{name}: {figure.measured}{verdict}", flush=True)
    if path := os.environ.get(FILE_VARIABLE):
        with Path(path).open("a") as file:
            print(json.dumps(asdict(figure)), file=file)


def read(path: Path) -> list[Figure]:
    return [Figure(**json.loads(line)) for line in path.read_text().splitlines()]
