"""Writes the C# declarations of the C API. The library's build runs this, so they cannot drift from the headers.

usage: generate.py OUTPUT.cs HEADER...
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

# The enumerations that users see: their names in C#, and what their members lose after "TP_". The rest are internal.
PUBLIC_ENUMS = {
    "tp_status": ("Status", "ERROR_"),
    "tp_log_level": ("LogLevel", "LOG_"),
    "tp_prepare_mode": ("PrepareMode", "PREPARE_"),
    "tp_type": ("ElementType", "TYPE_"),
    "tp_next_use": ("NextUses", "USE_"),
    "tp_layout": ("ImageLayout", "LAYOUT_"),
    "tp_fit": ("Fit", "FIT_"),
    "tp_colour_space": ("ColourSpace", "COLOUR_"),
    "tp_convention_flags": ("ConventionOptions", "IMAGE_"),
    "tp_texture_flags": ("TextureOptions", "TEXTURE_"),
    "tp_pixel_format": ("PixelFormat", "PIXELS_"),
    "tp_yuv": ("Yuv", "YUV_"),
    "tp_attribute_kind": ("AttributeKind", "ATTRIBUTE_"),
    "tp_text_flags": ("TextOptions", "TEXT_"),
    "tp_speaker": ("Speaker", "SPEAKER_"),
    "tp_reply_state": ("ReplyState", "REPLY_"),
}
SCALARS = {
    "void": "void",
    "char": "byte",
    "int": "int",
    "int32_t": "int",
    "int64_t": "long",
    "uint8_t": "byte",
    "uint32_t": "uint",
    "uint64_t": "ulong",
    "size_t": "nuint",
    "float": "float",
    "double": "double",
}
COMMENT = r"/\*(?:(?!\*/).)*\*/"
# A comment that has its lines to itself, and one that ends a line.
BEFORE = rf"(?:^ *(?P<before>{COMMENT})\n)?"
AFTER = rf"(?:,? *(?P<after>{COMMENT}))?"
FLAGS = re.DOTALL | re.MULTILINE


@dataclass
class Variable:
    type: str
    name: str
    length: int | None
    is_text: bool


def without_comments(text: str) -> str:
    return re.sub(COMMENT, " ", text, flags=FLAGS)


def summary(comment: str | None) -> list[str]:
    words = [word for word in (comment or "").split() if word not in ("/*", "*", "*/")]
    return [f"/// <summary>{escape(' '.join(words))}</summary>"] if words else []


def block(head: str, lines: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}" for line in lines), "}"]


class Declarations:
    """Translates headers in the order of their includes. Whatever it does not understand is an error."""

    def __init__(self) -> None:
        self.types = dict(SCALARS)
        self.constants: dict[str, int] = {}
        self.public: list[str] = []
        self.internal: list[str] = []
        self.imports: list[str] = []
        self.calls: list[str] = []
        self.attempts: list[str] = []

    def read(self, header: Path) -> None:
        text = header.read_text(encoding="utf-8")
        self.constants |= {name: int(value) for name, value in re.findall(r"^#define (\w+) (\d+)$", text, FLAGS)}
        code = without_comments(text)
        self.types |= dict.fromkeys(re.findall(r"^typedef \w+ \(\*(\w+)\)", code, FLAGS), "IntPtr")
        self.types |= {name: name for name in re.findall(r"^typedef struct (\w+)", code, FLAGS)}
        for match in re.finditer(BEFORE + r"^typedef enum (?P<name>\w+) \{(?P<body>.*?)\} (?P=name);", text, FLAGS):
            self.enum(match["name"], match["body"], match["before"])
        for name, body in re.findall(r"^typedef struct (\w+) (?:\{(.*?)\} )?\1;", code, FLAGS):
            self.struct(name, body)
        for declaration in re.findall(r"^TP_API (.*?)\);", code, FLAGS):
            self.function(f"lib{header.stem}", *declaration.split("(", 1))

    def enum(self, name: str, body: str, comment: str | None) -> None:
        members = list(re.finditer(BEFORE + r" *\b(?P<name>TP_\w+) = (?P<value>\d+)" + AFTER, body, FLAGS))
        if len(members) != len(re.findall(r"[^,\s][^,]*", without_comments(body))):
            raise ValueError(f"each member of {name} must be given a number")
        if name not in PUBLIC_ENUMS:
            self.types[name] = name
            self.internal += block(f"internal enum {name}", [f"{m['name']} = {m['value']}," for m in members])
            return
        self.types[name], prefix = PUBLIC_ENUMS[name]
        is_flags = name.endswith(("_flags", "_use"))
        lines = ["None = 0,"] if is_flags else []
        for member in members:
            words = member["name"].removeprefix("TP_").removeprefix(prefix)
            pascal = words.title().replace("_", "").replace("Uint", "UInt")
            lines += [*summary(member["after"] or member["before"]), f"{pascal} = {member['value']},"]
        head = f"{'[Flags] ' if is_flags else ''}public enum {self.types[name]}"
        self.public += summary(comment) + block(head, lines)

    def type(self, text: str) -> str:
        base = re.sub(r"\bconst\b|\*", " ", text).strip()
        if base not in self.types:
            raise ValueError(f"the type '{base}' has no counterpart in C#")
        return self.types[base] + "*" * text.count("*")

    def variable(self, text: str) -> Variable:
        match = re.fullmatch(r"\s*(.+?)\s*\b(\w+)(?:\[(\w+)\])?\s*", text)
        if match is None:
            raise ValueError(f"'{text.strip()}' is not a plain declaration")
        kind, name, length = match.groups()
        count = None if length is None else self.constants.get(length) or int(length)
        return Variable(self.type(kind), f"@{name}", count, kind == "const char*" and length is None)

    def parameters(self, text: str) -> list[Variable]:
        found = [] if text.strip() == "void" else [self.variable(part) for part in text.split(",")]
        return [Variable(p.type + "*" * (p.length is not None), p.name, None, p.is_text) for p in found]

    def struct(self, name: str, body: str) -> None:
        lines = []
        for field in filter(str.strip, body.split(";")):
            if callback := re.fullmatch(r"\s*(.+?) \(\*(\w+)\)\((.*)\)", field, FLAGS):
                parameters = ", ".join(f"{p.type} {p.name}" for p in self.parameters(callback[3]))
                lines += [
                    "[UnmanagedFunctionPointer(CallingConvention.Cdecl)]",
                    f"public delegate {self.type(callback[1])} {callback[2]}_function({parameters});",
                    f"public IntPtr @{callback[2]};",
                ]
                continue
            first, *others = field.split(",")
            variable = self.variable(first)
            names = [variable.name, *(f"@{other.strip()}" for other in others)]
            if variable.length is not None and "*" not in variable.type:
                lines.append(f"public fixed {variable.type} {variable.name}[{variable.length}];")
                continue
            # C# has no fixed array of pointers. Its users index from the address of the first field.
            names += [f"{variable.name}_{index}" for index in range(1, variable.length or 1)]
            lines.append(f"public {variable.type} {', '.join(names)};")
        if lines[:1] == ["public uint @size;"]:
            lines.append(f"public static {name} Sized => new {name} {{ size = (uint)sizeof({name}) }};")
        self.internal += block(f"internal unsafe struct {name}", lines)

    def function(self, library: str, head: str, tail: str) -> None:
        result = self.variable(head)
        name = result.name[1:]
        parameters = self.parameters(tail)

        def declared(parameter: Variable, marshal: str) -> str:
            return f"{marshal}string? {parameter.name}" if parameter.is_text else f"{parameter.type} {parameter.name}"

        # Text that comes with its size may hold any bytes.
        if any(p.name == "@bytes" and p.type == "nuint" for p in parameters):
            for parameter in parameters:
                parameter.is_text &= parameter.name != "@text"
        listed = ", ".join(declared(p, "[MarshalAs(UnmanagedType.LPUTF8Str)] ") for p in parameters)
        self.imports += [
            f'[DllImport("{library}", CallingConvention = CallingConvention.Cdecl, ExactSpelling = true)]',
            f"public static extern {result.type} {name}({listed});",
        ]
        if parameters and parameters[-1].type == "tp_error*":
            given = parameters[:-1]
            signature = f"{name}({', '.join(declared(p, '') for p in given)})"
            arguments = [f'Text.Checked({p.name}, "{p.name[1:]}")' if p.is_text else p.name for p in given]
            call = f"Native.{name}({', '.join(arguments)}, &error), &error"
            self.calls.append(f"public static void {signature} {{ tp_error error; Outcome.Require({call}); }}")
            self.attempts.append(f"public static bool {signature} {{ tp_error error; return Outcome.Ready({call}); }}")

    def text(self) -> str:
        constants = [f"public const int {name} = {value};" for name, value in self.constants.items()]
        interop = [
            *self.internal,
            *block("internal static unsafe class Native", constants + self.imports),
            "/// <summary>The functions that can fail, with an exception for any status but TP_OK.</summary>",
            *block("internal static unsafe class Call", self.calls),
            "/// <summary>Like Call, but gives false for TP_NOT_READY.</summary>",
            *block("internal static unsafe class Attempt", self.attempts),
        ]
        lines = [
            "// <auto-generated/> by generate.py, from the C headers.",
            "#nullable enable",
            "#pragma warning disable CS0649, CS1591 // Fields that only C assigns; members that have no comment.",
            "using System;",
            "using System.Runtime.InteropServices;",
            *block("namespace Tensorpass", self.public),
            *block("namespace Tensorpass.Interop", interop),
        ]
        return "\n".join(lines) + "\n"


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    declarations = Declarations()
    for header in sys.argv[2:]:
        try:
            declarations.read(Path(header))
        except (OSError, ValueError) as error:
            sys.exit(f"{header}: error: {error}")
    Path(sys.argv[1]).write_text(declarations.text(), encoding="utf-8")


if __name__ == "__main__":
    main()
