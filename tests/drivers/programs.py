"""Finds the programs that models need on a driver."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compilers import Compiler, SetupError

Json = dict[str, Any]


@dataclass(frozen=True)
class Program:
    source: str
    kernel: str
    variant: str
    """The kernel's tile and the like, as the plan reports it."""
    label: str
    tuner_variant: str
    """The first value of --variant that needs this program, or an empty string if the default plan does."""

    @property
    def uses_float64(self) -> bool:
        return bool(re.search(r"\bdouble\b|\bd(vec|mat)[234]|Double2x32|\dlf\b", re.sub("//.*", "", self.source)))


@dataclass
class Model:
    path: Path
    programs: dict[str, Program] = field(default_factory=dict)
    """The distinct programs, by their source."""
    has_float64: bool = False
    error: str = ""


def lines_of(process: subprocess.CompletedProcess[str]) -> list[Json]:
    if process.returncode != 0:
        raise SetupError(f"planning failed: {process.stderr.strip()[-500:]}")
    return [json.loads(line) for line in process.stdout.splitlines()]


def run_on_llvmpipe(tools: Path, driver: Json, variant: str, paths: Sequence[str]) -> list[Json]:
    """Runs models for real, since their later segments follow from their data.

    llvmpipe takes the other driver's names, so that the plugin picks that driver's profile.
    """
    environment = {
        **os.environ,
        "LIBGL_ALWAYS_SOFTWARE": "true",
        "force_gl_vendor": driver["vendor"],
        "force_gl_renderer": driver["renderer"],
    }
    command: list[str | Path] = [tools / "list_programs", "run", variant, *paths]
    disguise, *lines = lines_of(subprocess.run(command, env=environment, capture_output=True, text=True))
    if disguise != driver:
        raise SetupError(f"llvmpipe did not take the name {driver['renderer']}")
    return lines


def plan_models(tools: Path, compiler: Compiler, variant: str, paths: Sequence[Path]) -> list[Model]:
    """Plans the models on the compiler's own driver. `variant` is a name, "default" or "all"."""
    if not paths:
        return []
    driver, *lines = lines_of(compiler.run([tools / "list_programs", "plan", variant, *paths]))
    compiler.require_renderer(driver["renderer"])
    if segmented := sorted({line["model"] for line in lines if "continues" in line.get("plan", {})}):
        lines += run_on_llvmpipe(tools, driver, variant, segmented)

    models = {str(path): Model(path) for path in paths}
    for line in lines:
        model = models[line["model"]]
        if "error" in line:
            model.error = line["error"]
            continue
        plan = line["plan"]
        model.has_float64 = plan["float64"]
        if "later_glsl" in plan:
            found = [Program(source, "?", "", "in a later segment", line["variant"]) for source in plan["later_glsl"]]
        else:
            found = [
                Program(plan["glsl"][each["program"]], each["kernel"], each["variant"], each["label"], line["variant"])
                for each in plan["passes"]
            ]
        for program in found:
            model.programs.setdefault(program.source, program)
    return list(models.values())


def write_kernel_cases(tools: Path, folder: Path) -> list[Path]:
    subprocess.run([tools / "write_cases", folder], check=True)
    return sorted(folder.iterdir())
