"""Reads a program's statistics from what each of Mesa's drivers prints as it compiles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Mix:
    """The instructions of the loop that has the most FMAs, or of the whole program if no loop has any."""

    fmas: int
    loads: int
    """Loads from memory at an address for each lane, whatever their width."""
    scalar_loads: int
    """Loads from memory at one address for all lanes."""
    shared_loads: int


@dataclass(frozen=True)
class Statistics:
    instructions: int
    registers: int | None
    """The vector registers of a lane. Xe does not report them: it narrows its SIMD width when they run out."""
    spills: int
    scratch_bytes: int
    """The scratch memory of a lane, which holds spilled registers and arrays that are not in registers."""
    occupancy: int
    """Waves of 16 on a Radeon, the SIMD width on Xe, or the warps of 32 that the registers allow on Turing."""
    mix: Mix | None
    """Turing's driver prints no machine code."""


@dataclass(frozen=True)
class Syntax:
    """Patterns for the lines of a listing. `label` and `branch` capture a label's name."""

    label: str
    branch: str
    fma: str
    load: str
    scalar_load: str
    shared_load: str


RADEON = Syntax(
    label=r"^\s*(BB\w+):",
    branch=r"s_c?branch\w* (?:\.L)?(BB\w+)",
    fma=r"\bv_(pk_)?(fma|mad|mac)\w*_f(16|32|64)|\bv_fma_mix",
    load=r"\b(t?buffer|global|flat)_load|\bimage_(load|sample)",
    scalar_load=r"\bs_buffer_load",
    shared_load=r"\bds_(read|load)",
)

# Shared memory is the surface 254, and scratch memory 253.
XE = Syntax(
    label=r"^(LABEL\d+):",
    branch=r"while\(\d+\)\s+JIP:\s+(LABEL\d+)",
    fma=r"\bmad\S*\(\d+\)\s+\S+>H?F\b",
    load=r"sampler MsgDesc|MsgDesc: \((?!.*block)[^,]*read, (Surface =|bti) (?!25[34])",
    scalar_load=r"const MsgDesc|MsgDesc: \([^,]*block read, bti (?!25[34])",
    shared_load=r"MsgDesc: \([^,]*read, (Surface =|bti) 254",
)


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text, re.MULTILINE)
    if found is None:
        raise ValueError(f"the driver printed nothing like '{pattern}'")
    return int(found[1])


def count(pattern: str, lines: Sequence[str]) -> int:
    return sum(map(bool, map(re.compile(pattern).search, lines)))


def loops(lines: Sequence[str], syntax: Syntax) -> list[slice]:
    """Returns the lines from each label to each later branch back to it."""
    labels: dict[str, int] = {}
    found = []
    for index, line in enumerate(lines):
        if label := re.search(syntax.label, line):
            labels[label[1]] = index
        elif (branch := re.search(syntax.branch, line)) and branch[1] in labels:
            found.append(slice(labels[branch[1]], index))
    return found


def mix_of(lines: Sequence[str], syntax: Syntax) -> Mix:
    is_fma = [bool(re.search(syntax.fma, line)) for line in lines]
    with_fmas = [loop for loop in loops(lines, syntax) if any(is_fma[loop])]
    with_fmas.sort(key=lambda loop: (-sum(is_fma[loop]), loop.stop - loop.start))
    main = with_fmas[0] if with_fmas else slice(None)
    loads = (count(pattern, lines[main]) for pattern in (syntax.load, syntax.scalar_load, syntax.shared_load))
    return Mix(sum(is_fma[main]), *loads)


def read_radeon(output: str) -> Statistics:
    listing, _, totals = output.partition("*** SHADER STATS ***")
    lines = listing.partition("disassembly:")[2].splitlines()
    return Statistics(
        instructions=count(r"^\t\w", lines),
        registers=number(r"^VGPRS: (\d+)", totals),
        spills=number(r"^Spilled SGPRs: (\d+)", totals) + number(r"^Spilled VGPRs: (\d+)", totals),
        scratch_bytes=-(-number(r"^Scratch: (\d+)", totals) // 64),  # The driver gives it for a wave of 64 lanes.
        occupancy=number(r"^Max Waves: (\d+)", totals),
        mix=mix_of(lines, RADEON),
    )


def read_xe(output: str) -> Statistics:
    intermediate, _, listing = output.rpartition("Native code for")
    return Statistics(
        instructions=number(r"(\d+) instructions", listing),
        registers=None,
        spills=number(r"(\d+):\d+ spills:fills", listing),
        scratch_bytes=max(map(int, re.findall(r"^scratch: (\d+)", intermediate, re.MULTILINE)), default=0),
        occupancy=number(r"^SIMD(\d+) shader", listing),
        mix=mix_of(listing.splitlines(), XE),
    )


def read_turing(output: str) -> Statistics:
    registers = number(r"gpr: (\d+)", output)
    # Each quarter of a multiprocessor has 512 registers for each lane, which it gives out in eights to at most 8 warps.
    warps = 4 * min(8, 512 // (-(-max(registers, 1) // 8) * 8))
    return Statistics(
        instructions=number(r"inst: (\d+)", output),
        registers=registers,
        spills=0,
        scratch_bytes=number(r"local: (\d+)", output),
        occupancy=warps,
        mix=None,
    )
