"""What the tests of the Python package share."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from contextlib import contextmanager
from pathlib import Path

import onnx
import onnx.parser

import tensorpass

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TENSORPASS_SHARED_DIR", ROOT.parent / "shared"))
POLICY = ROOT / "assets/crowd_policy.onnx"
UPSCALER = ROOT / "assets/upscaler_x2.onnx"

needs_shared = unittest.skipUnless((SHARED / "models").is_dir(), "there is no shared folder")


def model_of(graph: str, *initializers: onnx.TensorProto) -> bytes:
    """Makes an ONNX file from a graph in ONNX's text form."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 16, "game": 1]> graph {graph}')
    model.graph.initializer.extend(initializers)
    return model.SerializeToString()


DOUBLE = model_of("(float[n, 2] x) => (float[n, 2] y) { y = Add(x, x) }")
# Its state has the batch on the second axis.
TOTAL = model_of("(float[n, 2] x, float[1, n, 2] past) => (float[1, n, 2] total) { total = Add(past, x) }")
TOTAL_FLAGS = ["--state", "total=past"]


class Test(unittest.TestCase):
    def folder(self) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tensorpass é ")))

    @contextmanager
    def refuses(self, status: tensorpass.Status | None, words: str):
        with self.assertRaisesRegex(tensorpass.Error, words) as caught:
            yield
        self.assertEqual(caught.exception.status, status)

    def script(self, code: str, **environment: str) -> str:
        """Runs code in a new interpreter, which must end cleanly. Gives what it printed."""
        done = subprocess.run(
            [sys.executable, "-B", "-c", "import tensorpass as tp\nfrom support import *\n" + textwrap.dedent(code)],
            cwd=Path(__file__).parent,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stdout
