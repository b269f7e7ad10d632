"""Measures tokens a second beside ONNX Runtime, on WebGPU and on the CPU.

usage: generation.py MODEL.onnx...

Each model is SmolLM2 as ONNX Runtime GenAI's builder writes it; `./run test models` leaves two in build/talk/models.
Run this in the environment that has onnxruntime-webgpu, with Mesa 26 selected.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/tensorpass"
PROMPT = list(range(1000, 1064))
REPLY = 9
ROUNDS = 3
CACHE_SHAPE = (1, 3, 0, 64)


def ours(model: str) -> tuple[float, float, list[int]]:
    flags = ["--ids", ",".join(map(str, PROMPT)), "--tokens", str(REPLY), "--ignore-end", "--json"]
    result = json.loads(subprocess.run([PROGRAM, "generate", model, *flags], check=True, stdout=subprocess.PIPE).stdout)
    return result["prompt_tokens_per_second"], result["reply_tokens_per_second"], result["ids"]


class Peer:
    """Its cache stays on its device between runs."""

    def __init__(self, model: str, device: str) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        provider = (
            ("WebGpuExecutionProvider", {"validationMode": "disabled"})
            if device == "webgpu"
            else ("CPUExecutionProvider", {})
        )
        self.session = onnxruntime.InferenceSession(model, options, [provider], enable_fallback=0)
        assert provider[0] in self.session.get_providers()
        self.device = device
        self(2)  # This compiles its shaders.

    def __call__(self, count: int = REPLY) -> tuple[float, float, list[int]]:
        names = [each.name for each in self.session.get_inputs() if each.name.startswith("past")]
        caches = [onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(CACHE_SHAPE, np.float32)) for _ in names]
        picked, times = [], [time.perf_counter()]
        for _ in range(count):
            binding = self.session.io_binding()
            binding.bind_cpu_input("input_ids", np.array([picked[-1:] or PROMPT]))
            binding.bind_cpu_input("attention_mask", np.ones((1, len(PROMPT) + len(picked)), np.int64))
            binding.bind_output("logits")
            for name, cache in zip(names, caches, strict=True):
                binding.bind_ortvalue_input(name, cache)
                binding.bind_output(name.replace("past_key_values", "present"), self.device)
            self.session.run_with_iobinding(binding)
            logits, *caches = binding.get_outputs()
            picked.append(int(logits.numpy()[0, -1].argmax()))
            times.append(time.perf_counter())
        return len(PROMPT) / (times[1] - times[0]), (count - 1) / (times[-1] - times[1]), picked


def main() -> None:
    print(
        "| Model | Runtime | Prompt | Reply | Ours / it, prompt | Ours / it, reply | Same tokens |\n" + "|---" * 7 + "|"
    )
    for model in sys.argv[1:]:
        runners = {
            "Tensorpass": lambda model=model: ours(model),
            "WebGPU": Peer(model, "webgpu"),
            "CPU": Peer(model, "cpu"),
        }
        rounds = [{name: runner() for name, runner in runners.items()} for _ in range(ROUNDS)]
        for name in runners:
            rates = [statistics.median(each[name][i] for each in rounds) for i in (0, 1)]
            ratios = [statistics.median(each["Tensorpass"][i] / each[name][i] for each in rounds) for i in (0, 1)]
            cells = [Path(model).parent.name, name, *(f"{x:.3g}" for x in rates + ratios)]
            print("|", " | ".join(cells), "|", rounds[0][name][2] == rounds[0]["Tensorpass"][2], "|", flush=True)


if __name__ == "__main__":
    main()
