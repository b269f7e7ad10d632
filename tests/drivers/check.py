#!/usr/bin/env python3
"""Compiles the programs of models on the compilers of real GPUs, and reports what they make of them.

With no MODEL, it takes the public models, and the kernels' test cases under every variant. It fails on a spill, a
rejected shader, or float64 that the model does not have.
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from compilers import COMPILERS, HERE, Compiler, SetupError, check_parser, compile_all
from programs import Model, plan_models, write_kernel_cases
from report import MAX_XE_RATIO, Row, print_programs, print_summaries, slow_on_xe, summarise

ROOT = HERE.parent.parent
CASES = "kernel-cases"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"a file, a case's folder, a public model's name, or '{CASES}'")
    add("--quick", action="store_true", help="take only the kernels' test cases, with the default variant")
    add("--compiler", action="append", choices=[each.name for each in COMPILERS], help="may be repeated")
    add("--variant", help="a variant that `tensorpass tune` tries, or 'default' or 'all'")
    add(
        "--times",
        action="store_true",
        help=f"time models again with the drivers silent, and fail if Xe takes over {MAX_XE_RATIO} times as long as "
        "the Radeon; the full run does this",
    )
    add("-q", "--only-failures", action="store_true", help="list only the programs that fail")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="how many compilers run at once")
    add("--build", type=Path, default=ROOT / "build", help="a build that has the target driver_programs")
    add("--shared", type=Path, default=ROOT.parent / "shared", help="the folder that holds the public `models`")
    options = parser.parse_args()
    options.tools = options.build / "tests/bin"
    if options.quick and options.models:
        parser.error("--quick takes no MODEL")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not (options.tools / "list_programs").exists():
        parser.error(f"first run: ninja -C {options.build} driver_programs")

    is_full = not options.quick and not options.models
    options.times |= is_full
    options.with_cases = not options.models or CASES in options.models
    options.case_variant = options.variant or ("all" if is_full else "default")
    public = options.shared / "models"
    names = [name for name in options.models if name != CASES]
    options.paths = [Path(name) if Path(name).exists() else public / name for name in names]
    for name, path in zip(names, options.paths, strict=True):
        if not path.exists():
            parser.error(f"'{name}' is not a file, a folder, or a model in {public}")
    if is_full:
        options.paths = sorted(each.parent for each in public.glob("*/model.onnx"))
        if not options.paths:
            print(f"There are no models in {public}, so only the kernels' test cases are checked.", file=sys.stderr)
    return options


def name_of(model: Model) -> str:
    return model.path.parent.name if model.path.stem == "model" else model.path.stem


def rows_of_model(options: argparse.Namespace, compiler: Compiler, model: Model) -> list[Row]:
    sources = list(model.programs)
    results = compile_all(options.tools, compiler, sources, options.jobs)
    if options.times and compiler.name in ("radeon-llvm", "xe"):
        for source, timed in compile_all(options.tools, compiler, sources, options.jobs, verbose=False).items():
            first = results[source]
            results[source] = dataclasses.replace(first, seconds=timed.seconds, error=first.error or timed.error)
    return [Row(name_of(model), compiler.name, model.programs[s], results[s], model.has_float64) for s in sources]


def rows_of_cases(options: argparse.Namespace, compiler: Compiler, cases: Sequence[Model]) -> list[Row]:
    """Treats the cases as one model. A program that several of them need is labelled with the first."""
    results = compile_all(options.tools, compiler, [source for case in cases for source in case.programs], options.jobs)
    rows: dict[tuple[str, bool], Row] = {}
    for case in cases:
        for source, program in case.programs.items():
            labelled = dataclasses.replace(program, label=name_of(case))
            row = Row(CASES, compiler.name, labelled, results[source], case.has_float64)
            rows.setdefault((source, case.has_float64), row)
    return list(rows.values())


def check(options: argparse.Namespace, case_files: Sequence[Path]) -> bool:
    rows: list[Row] = []
    failures: list[str] = []

    def add(found: list[Row]) -> None:
        rows.extend(found)
        if not options.json:
            print_programs([row for row in found if row.faults or not options.only_failures])

    for compiler in COMPILERS:
        if options.compiler and compiler.name not in options.compiler:
            continue
        check_parser(options.tools, compiler)
        models = plan_models(options.tools, compiler, options.variant or "default", options.paths)
        cases = plan_models(options.tools, compiler, options.case_variant, case_files)
        failures += [f"{name_of(each)} on {compiler.name}: {each.error}" for each in models + cases if each.error]
        for model in models:
            add(rows_of_model(options, compiler, model))
        add(rows_of_cases(options, compiler, cases))

    summaries = summarise(rows)
    if options.times:
        failures += slow_on_xe([each for each in summaries if each.model != CASES])
    if faulty := sum(bool(row.faults) for row in rows):
        failures.append(f"{faulty} of {len(rows)} programs spill, hide float64 or are rejected")
    if options.json:
        programs = [row.as_json() for row in rows if row.faults or not options.only_failures]
        totals = [dataclasses.asdict(each) for each in summaries]
        print(json.dumps({"programs": programs, "summaries": totals, "failures": failures}, indent=2))
    else:
        print_summaries(summaries)
        print("\n".join(f"FAIL: {failure}" for failure in failures) or f"All {len(rows)} programs passed.")
    return not failures


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as folder:
            case_files = write_kernel_cases(options.tools, Path(folder)) if options.with_cases else []
            return 0 if check(options, case_files) else 1
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
