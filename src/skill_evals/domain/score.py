"""A count of passes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """Passes out of a number of trials."""

    passed: int = 0
    total: int = 0

    @property
    def rate(self) -> float:
        return self.passed / self.total if self.total else 0.0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.passed + other.passed, self.total + other.total)

    def __str__(self) -> str:
        return f"{self.passed}/{self.total}"
