"""Judges compiled programs, and prints them."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from compilers import Compiled
from programs import Program

MAX_XE_RATIO = 2.5


@dataclass(frozen=True)
class Row:
    model: str
    compiler: str
    program: Program
    compiled: Compiled
    may_use_float64: bool

    @property
    def spills(self) -> bool:
        found = self.compiled.statistics
        return found is not None and found.spills + found.scratch_bytes > 0

    @property
    def hides_float64(self) -> bool:
        return not self.may_use_float64 and self.program.uses_float64

    @property
    def faults(self) -> list[str]:
        found = (self.compiled.error, "spills" if self.spills else "", "float64" if self.hides_float64 else "")
        return [fault for fault in found if fault]

    def as_json(self) -> dict[str, Any]:
        program = dataclasses.asdict(self.program)
        del program["source"]
        compiled = dataclasses.asdict(self.compiled)
        return {"model": self.model, "compiler": self.compiler, **program, **compiled, "faults": self.faults}


@dataclass(frozen=True)
class Summary:
    model: str
    compiler: str
    programs: int
    instructions: int
    least_occupancy: int
    seconds: float
    spilling: int
    float64: int
    rejected: int


def summarise(rows: Iterable[Row]) -> list[Summary]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.model, row.compiler), []).append(row)
    summaries = []
    for (model, compiler), group in sorted(groups.items()):
        found = [row.compiled.statistics for row in group if row.compiled.statistics]
        summaries.append(
            Summary(
                model,
                compiler,
                programs=len(group),
                instructions=sum(each.instructions for each in found),
                least_occupancy=min((each.occupancy for each in found), default=0),
                seconds=round(sum(row.compiled.seconds for row in group), 3),
                spilling=sum(row.spills for row in group),
                float64=sum(row.hides_float64 for row in group),
                rejected=len(group) - len(found),
            )
        )
    return summaries


def slow_on_xe(summaries: Sequence[Summary]) -> list[str]:
    """Compares Xe's compile times with those of the Radeon's default compiler."""
    radeon = {each.model: each.seconds for each in summaries if each.compiler == "radeon-llvm"}
    return [
        f"{each.model} takes {each.seconds:.2f} s to compile on Xe, which is more than {MAX_XE_RATIO} times the "
        f"Radeon's {radeon[each.model]:.2f} s"
        for each in summaries
        if each.compiler == "xe" and each.model in radeon and each.seconds > MAX_XE_RATIO * radeon[each.model]
    ]


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if not rows:
        return
    cells = [headings, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
    print(flush=True)


def ratio(fmas: int, loads: int) -> str | None:
    return f"{fmas / loads:.1f}" if loads else None


def cells_of(row: Row) -> list[object]:
    figures: list[object] = [None] * 11
    if found := row.compiled.statistics:
        figures[:5] = found.registers, found.spills, found.scratch_bytes, found.occupancy, found.instructions
        if mix := found.mix:
            figures[5:9] = mix.fmas, mix.loads, mix.scalar_loads, mix.shared_loads
            figures[9:] = ratio(mix.fmas, mix.loads), ratio(mix.fmas, mix.shared_loads)
    program = row.program
    remarks = [program.label[:48]]
    if program.tuner_variant:
        remarks.append(f"--variant {program.tuner_variant}")
    if row.faults:
        remarks.append("FAIL: " + ", ".join(row.faults))
    return [program.kernel, program.variant, *figures, round(1000 * row.compiled.seconds), "  ".join(remarks)]


def print_programs(rows: Sequence[Row]) -> None:
    """Prints the programs of one model on one compiler."""
    if rows:
        print(f"{rows[0].model} on {rows[0].compiler}")
    headings = "kernel variant regs spills scratch occupancy instr fma loads scalar shared fma/load fma/shared ms pass"
    print_table(headings.split(), [cells_of(row) for row in rows])


def print_summaries(summaries: Sequence[Summary]) -> None:
    headings = [each.name for each in dataclasses.fields(Summary)]
    print_table(headings, [dataclasses.astuple(each) for each in summaries])
