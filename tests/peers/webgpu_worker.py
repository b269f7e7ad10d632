"""Runs one model on ONNX Runtime's WebGPU back end, for contenders.py.

That back end comes in a package that replaces `onnxruntime`, so it needs an environment and a process of its own.
Requests and replies are pickles on standard input and output. The first request describes the model, and its reply is
(version, problem). Each later request asks for one run, and its reply is (outputs, milliseconds).
"""

import json
import math
import os
import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

PROVIDER = "WebGpuExecutionProvider"
MAX_RANK = 8


def open_session(model: bytes, layout: str, profile: str | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, profile
    provider = PROVIDER, {"preferredLayout": layout, "validationMode": "disabled"}
    return onnxruntime.InferenceSession(model, options, [provider], enable_fallback=0)


def is_integer_bookkeeping(node: dict, longest: int) -> bool:
    """Whether a node of the profile reads only short lists of int64, such as shapes and the masks of tokens.

    WebGPU has no such type, so ONNX Runtime always gives these nodes to the CPU. They take no measurable time.
    """
    tensors = node["output_type_shape" if node["op_name"] == "Shape" else "input_type_shape"]
    return all(kind == "int64" and math.prod(shape) <= longest for each in tensors for kind, shape in each.items())


def check_placement(model: bytes, layout: str, inputs: dict[str, np.ndarray]) -> None:
    """ONNX Runtime gives the CPU whatever WebGPU cannot run, without a word. Only a profile shows where a node ran."""
    with tempfile.TemporaryDirectory() as folder:
        session = open_session(model, layout, f"{folder}/profile")
        if PROVIDER not in session.get_providers():
            raise RuntimeError("it found no WebGPU device")
        session.run(None, inputs)
        events = json.loads(Path(session.end_profiling()).read_text())
    nodes = [event["args"] for event in events if "provider" in event.get("args", {})]
    longest = max([MAX_RANK, *(array.size for array in inputs.values() if array.dtype == np.int64)])
    elsewhere = [node for node in nodes if node["provider"] != PROVIDER]
    on_cpu = {node["op_name"] for node in elsewhere if not is_integer_bookkeeping(node, longest)}
    if on_cpu or not nodes:
        raise RuntimeError(f"it left WebGPU for the CPU in: {', '.join(sorted(on_cpu)) or 'every node'}")


def main() -> None:
    # Anything that the libraries print goes to standard error, so that it cannot spoil a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(*values: object) -> None:
        pickle.dump(values, replies)
        replies.flush()

    model, layout, inputs = pickle.load(sys.stdin.buffer)
    try:
        check_placement(model, layout, inputs)
        session = open_session(model, layout)
    except Exception as error:  # ONNX Runtime's exceptions have no other base class.
        reply(onnxruntime.__version__, " ".join(str(error).split()).rsplit(". ", 1)[-1])  # The cause comes last.
        return
    reply(onnxruntime.__version__, None)
    while sys.stdin.buffer.peek(1):
        pickle.load(sys.stdin.buffer)
        start = time.perf_counter()
        outputs = session.run(None, inputs)
        reply(outputs, 1000 * (time.perf_counter() - start))


if __name__ == "__main__":
    main()
