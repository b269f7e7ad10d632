"""Checks our descriptions of TFLite's tables against the code that their makers generate from theirs."""

import re
from collections.abc import Iterator
from pathlib import Path

SCALARS = {"bool": "Bool", "byte": "Int8", "ubyte": "Uint8", "ushort": "Uint16", "int": "Int32", "uint": "Uint32"}
SCALARS |= {"long": "Int64", "ulong": "Uint64", "float": "Float32"}
OFFSET = "UOffsetTRelative"


def plain(name: str) -> str:
    return name.replace("_", "").lower()


def differences(ours: Path, generated: str) -> Iterator[str]:
    """`generated` is the text of the Python module that flatc made of the makers' schema."""
    text = re.sub(r"//.*", "", ours.read_text())
    pattern = r"def (\w+?)Add([A-Z]\w*)\(builder, \w+\):\s+builder.Prepend(\w+)Slot\((\d+), .*, ([-\w.]+)\)"
    fields = {
        (table, plain(name)): (int(slot), kind, float(default))
        for table, name, kind, slot, default in re.findall(pattern, generated)
    }
    lists = {}
    for table, body in re.findall(r"class (\w+)\(object\):(.*?)(?=\nclass )", generated, re.DOTALL):
        for name, kind in re.findall(r"def (\w+)AsNumpy\(self\):.*?number_types\.(\w+)Flags, o\)", body, re.DOTALL):
            lists[table, plain(name)] = kind

    kinds, unions = dict(SCALARS), set()
    for keyword, name, base, body in re.findall(r"(enum|union) (\w+)(?: : (\w+))? \{(.*?)\}", text, re.DOTALL):
        theirs = re.search(rf"class {name}\(object\):(.*?)\n\n", generated, re.DOTALL)
        numbers = dict(re.findall(r"(\w+) = (\d+)", theirs[1])) if theirs else {}
        for position, (member, number) in enumerate(re.findall(r"(\w+)(?: = (\d+))?", body)):
            if numbers.get(member) != (number or str(position)):
                yield f"{name}.{member} is {number or position}, but should be {numbers.get(member)}"
        if keyword == "enum":
            kinds[name] = SCALARS[base]
        else:
            unions.add(name)

    for table, body in re.findall(r"table (\w+) \{(.*?)\}", text, re.DOTALL):
        slot = 0
        for name, kind, default, unread in re.findall(r"(\w+): ([\[\]\w]+)(?: = (\w+))?( \(deprecated\))?;", body):
            # A union takes two places, and the first holds its type.
            slot += kind in unions
            expected = slot, kinds.get(kind, OFFSET), float({"": 0, "true": 1}.get(default, default))
            if not unread and fields.get((table, plain(name))) != expected:
                yield f"{table}.{name} is {expected}, but should be {fields.get((table, plain(name)))}"
            if not unread and kind[1:-1] in SCALARS and lists.get((table, plain(name))) != SCALARS[kind[1:-1]]:
                yield f"{table}.{name} is {kind}, but should be a list of {lists.get((table, plain(name)))}"
            slot += 1
