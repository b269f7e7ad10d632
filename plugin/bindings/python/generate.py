#!/usr/bin/env python3
"""Writes tensorpass/_native.py from the public headers. Run it after changing one of them."""

import re
from pathlib import Path

PLUGIN = Path(__file__).resolve().parents[2]
TARGET = Path(__file__).resolve().parent / "tensorpass/_native.py"
HEADERS = {
    "tensorpass": PLUGIN / "include/tensorpass.h",
    "tensorpass_text": PLUGIN / "text/include/tensorpass_text.h",
}

PROLOGUE = '''"""The declarations of the C API. generate.py writes this file from the headers, so do not edit it."""

# ruff: noqa: E501
# fmt: off
import ctypes as c
import enum
from typing import Any

from tensorpass._conversion import Struct

# By each function's name: its library, its result, and its parameters.
FUNCTIONS: dict[str, tuple[str, Any, dict[str, Any]]] = {}'''

SCALARS = {name: f"c.c_{name}" for name in ("char", "int", "float", "double", "size_t")}
SCALARS |= {f"{name}_t": f"c.c_{name}" for name in ("int32", "uint32", "int64", "uint64")}


class Translator:
    """Turns C declarations into lines of Python. It refuses any that it does not understand."""

    def __init__(self) -> None:
        self.types = {**SCALARS, "void": "None"}
        self.opaque = {"void"}

    def type_of(self, text: str, *, of_callback: bool = False) -> str:
        base, stars = re.sub(r"\bconst\b|[* ]", "", text), text.count("*")
        if stars == 0:
            return self.types[base]
        # What a callback returns must outlive it, so its text is a plain address.
        if base == "char" and text.startswith("const") and not of_callback:
            result = "c.c_char_p"
        elif base in self.opaque or base == "char":
            result = "c.c_void_p"
        else:
            result = f"c.POINTER({self.types[base]})"
        return "c.POINTER(" * (stars - 1) + result + ")" * (stars - 1)

    def variables(self, text: str, *, are_parameters: bool) -> list[tuple[str, str]]:
        """Gives the name and type of each variable in a declaration such as `int32_t x, y[2]`."""
        match = re.fullmatch(r"(.*?[ *])(\w+(?:\[\w+\])?(?:, \w+(?:\[\w+\])?)*)", text)
        if match is None:
            raise ValueError(f"cannot read the declaration {text!r}")
        found = []
        for name, length in re.findall(r"(\w+)(?:\[(\w+)\])?", match[2]):
            element = self.type_of(match[1])
            array = f"c.POINTER({element})" if are_parameters else f"{element} * {length}"
            found.append((name, array if length else element))
        return found

    def parameters(self, text: str) -> list[tuple[str, str]]:
        parts = [] if text == "void" else text.split(",")
        return [each for part in parts for each in self.variables(part.strip(), are_parameters=True)]

    def enumeration(self, name: str, body: str) -> str:
        self.types[name] = "c.c_int"
        members = [each.strip().removeprefix("TP_") for each in body.split(",")]
        if len({member.partition("_")[0] for member in members}) == 1:
            members = [member.partition("_")[2] for member in members]
        base = "IntFlag" if name.endswith(("_flags", "_use")) else "IntEnum"
        head = f"class {name.removeprefix('tp_').title().replace('_', '')}(enum.{base}):"
        return "\n\n" + "\n    ".join([head, f'"""{name}"""\n', *members])

    def structure(self, name: str, body: str) -> str:
        callbacks, fields = [], []
        for field in filter(None, map(str.strip, body.split(";"))):
            if match := re.fullmatch(r"(.+) \(\*(\w+)\)\((.+)\)", field):
                types = [self.type_of(match[1], of_callback=True), *(each for _, each in self.parameters(match[3]))]
                callbacks.append(f"{name}_{match[2]} = c.CFUNCTYPE({', '.join(types)})\n")
                fields.append((match[2], f"{name}_{match[2]}"))
            else:
                fields += self.variables(field, are_parameters=False)
        self.types[name] = name
        rows = "".join(f'        ("{field}", {kind}),\n' for field, kind in fields)
        before = "".join(callbacks) + "\n\n" * bool(callbacks)
        return f"\n\n{before}class {name}(Struct):\n    __slots__ = ()\n    _fields_ = (\n{rows}    )"

    def translate(self, library: str, header: str) -> list[str]:
        text = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
        lines = [f"{name} = {value}" for name, value in re.findall(r"^#define (TP_\w+) (\d+)$", text, re.MULTILINE)]
        lines += [f"{name} = 2**32 - 1" for name in re.findall(r"^#define (TP_\w+) UINT32_MAX$", text, re.MULTILINE)]
        text = text.partition('extern "C" {')[2].rpartition("#ifdef __cplusplus")[0]
        text = " ".join(re.sub(r"^#.*", "", text, flags=re.MULTILINE).split())
        functions = []
        for statement in map(str.strip, re.findall(r"((?:[^;{]|\{[^}]*\})+);", text)):
            if match := re.fullmatch(r"typedef enum (\w+) \{(.+)\} \1", statement):
                lines.append(self.enumeration(match[1], match[2]))
            elif match := re.fullmatch(r"typedef struct (\w+) \{(.+)\} \1", statement):
                lines.append(self.structure(match[1], match[2]))
            elif match := re.fullmatch(r"typedef struct (\w+) \1", statement):
                self.opaque.add(match[1])
            elif match := re.fullmatch(r"typedef void \(\*(\w+)\)\(void\)", statement):
                self.types[match[1]] = "c.c_void_p"
            elif match := re.fullmatch(r"TP_API (.+?) (\w+)\((.+)\)", statement):
                parameters = ", ".join(f'"{name}": {kind}' for name, kind in self.parameters(match[3]))
                functions.append(f'FUNCTIONS["{match[2]}"] = ("{library}", {self.type_of(match[1])}, {{{parameters}}})')
            else:
                raise ValueError(f"cannot read the declaration {statement!r}")
        return [*lines, "\n", *functions]


def declarations() -> str:
    translator = Translator()
    lines = [PROLOGUE]
    for library, header in HEADERS.items():
        lines += translator.translate(library, header.read_text(encoding="utf-8"))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TARGET.write_text(declarations(), encoding="utf-8")
