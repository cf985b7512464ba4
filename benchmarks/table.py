"""One measured ratio, and how it is printed."""

from dataclasses import dataclass

HEADER = (
    "| Work | Against | Ours | Theirs | Ratio | At least | Aim |\n|---|---|--:|--:|--:|--:|--:|"
)


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    our_cpu_s: float
    their_cpu_s: float
    at_least: float
    aim: float

    @property
    def ratio(self):
        return self.their_cpu_s / self.our_cpu_s

    def __str__(self):
        times = " | ".join(_duration(cpu_s) for cpu_s in (self.our_cpu_s, self.their_cpu_s))
        ratio = f"{self.ratio:.1f}×" + (" (short)" if self.ratio < self.at_least else "")
        return (
            f"| {self.work} | {self.against} | {times} | {ratio} "
            f"| {self.at_least:g}× | {self.aim:g}× |"
        )


def _duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
