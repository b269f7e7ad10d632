"""Compiles shaders on Mesa's hardware drivers."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from machine_code import Statistics, read_radeon, read_turing, read_xe

HERE = Path(__file__).resolve().parent
BATCH = 24


class SetupError(Exception):
    """The check itself cannot run."""


@dataclass(frozen=True)
class Compiled:
    statistics: Statistics | None = None
    seconds: float = 0
    """The processor time of all the driver's threads."""
    error: str = ""


@dataclass(frozen=True)
class Compiler:
    name: str
    device: str
    renderer: str
    """A pattern that GL_RENDERER must match."""
    quiet: Mapping[str, str]
    """The environment that selects this compiler."""
    verbose: Mapping[str, str]
    """The environment that also makes it print statistics."""
    read: Callable[[str], Statistics]

    def run(self, command: Sequence[str | Path], verbose: bool = False) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, **(self.verbose if verbose else self.quiet)}
        command = [HERE / "on", self.device, *command]
        return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")

    def require_renderer(self, output: str) -> None:
        if not re.search(self.renderer, output):
            raise SetupError(f"the driver for {self.name} did not start: {output.strip()[-500:]}")


def radeon(name: str, renderer: str, option: str) -> Compiler:
    return Compiler(
        name, "amd:navi21", renderer, {"AMD_DEBUG": option}, {"AMD_DEBUG": f"{option},cs,asm,stats"}, read_radeon
    )


COMPILERS = (
    radeon("radeon-llvm", "navi21, LLVM", "usellvm"),
    radeon("radeon-aco", "navi21, ACO", "useaco"),
    Compiler("xe", "intel:9a49", "Xe Graphics", {"INTEL_DEBUG": ""}, {"INTEL_DEBUG": "cs"}, read_xe),
    Compiler("turing", "nvidia:164", "NV164", {}, {"PRINT_DEBUG_MESSAGES": "1"}, read_turing),
)


def result_of(compiler: Compiler, output: str, verbose: bool) -> Compiled:
    end = re.search(r"^@end (\S+)", output, re.MULTILINE)
    if end is None:
        last_line = output.strip().rpartition("\n")[2]
        return Compiled(error=f"the compiler crashed, or ran out of time or memory: {last_line[-200:]}")
    if rejected := re.search(r"^@rejected (.*)", output, re.MULTILINE):
        return Compiled(error=f"rejected: {rejected[1]}")
    try:
        return Compiled(compiler.read(output) if verbose else None, float(end[1]))
    except ValueError as error:
        return Compiled(error=str(error))


def compile_batch(tools: Path, compiler: Compiler, sources: Sequence[str], verbose: bool) -> list[Compiled]:
    results: list[Compiled] = []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.comp") for index in range(len(sources))]
        for file, source in zip(files, sources, strict=True):
            file.write_text(source)
        # If a shader ends the process, another one goes on from the next shader.
        while len(results) < len(files):
            output = compiler.run([tools / "compile_shaders", *files[len(results) :]], verbose).stderr
            start, *parts = output.split("@begin ")
            compiler.require_renderer(start)
            if not parts:
                raise SetupError(f"{compiler.name} compiled nothing: {start[-500:]}")
            results += [result_of(compiler, part, verbose) for part in parts]
    return results


def compile_all(
    tools: Path, compiler: Compiler, sources: Sequence[str], jobs: int, verbose: bool = True
) -> dict[str, Compiled]:
    """Compiles each distinct source. Without `verbose` there are no statistics, and printing them takes no time."""
    distinct = list(dict.fromkeys(sources))
    batches = [distinct[first : first + BATCH] for first in range(0, len(distinct), BATCH)]
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda batch: compile_batch(tools, compiler, batch, verbose), batches)
        return dict(zip(distinct, (each for batch in results for each in batch), strict=True))


def check_parser(tools: Path, compiler: Compiler) -> None:
    """Fails unless a shader with known faults shows them, so that a change in a driver cannot hide real ones."""
    canary, broken = compile_batch(tools, compiler, [(HERE / "canary.comp").read_text(), "#version 430\nvoid"], True)
    found = canary.statistics
    mix = found.mix if found else None
    counted = mix is None or ((mix.fmas, mix.loads) == (4, 2) and mix.shared_loads > 0)
    if not (found and found.scratch_bytes >= 4000 and counted and broken.error.startswith("rejected")):
        raise SetupError(f"the output of {compiler.name} is not understood: {canary}, {broken}")
