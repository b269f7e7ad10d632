"""The package against the headers."""

import ctypes
import os
import re
import runpy
import subprocess
from pathlib import Path

import tensorpass
from support import ROOT, Test
from tensorpass import _library, _native
from tensorpass._conversion import Struct

GENERATOR = runpy.run_path(str(ROOT / "plugin/bindings/python/generate.py"))


class Declarations(Test):
    def test_they_are_what_the_headers_give(self):
        current = Path(_native.__file__).read_text() == GENERATOR["declarations"]()
        self.assertTrue(current, "a header has changed: run plugin/bindings/python/generate.py")

    def test_the_compiler_lays_out_each_struct_the_same(self):
        lines = ["#include <tensorpass_text.h>"]
        for struct in Struct.__subclasses__():
            name = struct.__name__
            lines.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(struct)}, "{name}");')
            for field, _ in struct._fields_:
                place = getattr(struct, field)
                same = f"offsetof({name}, {field}) == {place.offset} && sizeof((({name}*)0)->{field}) == {place.size}"
                lines.append(f'_Static_assert({same}, "{name}.{field}");')
        self.assertGreater(len(lines), 150)
        includes = [f"-I{header.parent}" for header in GENERATOR["HEADERS"].values()]
        command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-xc", "-", *includes]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)

    def test_the_libraries_have_each_function_and_the_package_uses_it(self):
        sources = "".join(path.read_text() for path in Path(_native.__file__).parent.glob("_[!n]*.py"))
        for name in _native.FUNCTIONS:
            _library._function(name)
        unused = {name for name in _native.FUNCTIONS if f'"{name}"' not in sources and not name.endswith("_destroy")}
        # The second is for the inspector, which is C++.
        self.assertEqual(unused, {"tp_version", "tp_generator_get_instance"})

    def test_every_part_has_the_same_version(self):
        self.assertEqual(_library.invoke("tp_version"), _native.TP_VERSION)
        self.assertEqual(
            self.script("import tensorpass.__main__ as m\nsys.argv[1:] = ['--version']\nm.main()").split(),
            ["tensorpass", tensorpass.__version__],
        )

    def test_the_manual_names_all_that_is_public(self):
        words = set(re.findall(r"\w+", (ROOT / "docs/reference/python.md").read_text()))
        for name in tensorpass.__all__:
            members = [each for each, value in vars(getattr(tensorpass, name)).items() if callable(value)]
            self.assertEqual({name, *(each for each in members if each.islower() and each[0] != "_")} - words, set())
