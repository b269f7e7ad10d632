"""Checks real tokenizers and speech and language models. `./run test models` calls this, and it downloads them."""

import argparse
import ctypes
import json
import random
import re
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "plugin/examples/talk"))
import fetch  # noqa: E402

TOKENIZERS = [
    fetch.LANGUAGE,
    "openai-community/gpt2",
    fetch.WHISPER,
    "sentence-transformers/all-MiniLM-L6-v2",
    "google-bert/bert-base-cased",
]
PIECES = [
    *re.findall(r"\S+", "the Quick fox's WE'LL don't I'm 2024 3.14 ... ?! (x) a_b -- $5 <| |> ## ١٢٣ ½ Ⅷ ²"),
    *re.findall(r"\S+", "café Ångström e\u0301 a\u0323\u0308 İstanbul ẞß ΟΔΟΣ ǅ ﬁ Привет Việt ـعربي שָׁלוֹם हिन्दी ไทย"),
    *re.findall(r"\S+", "中文 日本語 かな ｶﾞ 한국어 각 𠀀 。 「 \uff01 😀 👩‍👩‍👧 🇯🇵 👍🏽 ❤️ 1️⃣ 🫠"),
    *" \t\n\r\v\f\0\x1c\x7f\x85\xa0\xad\u180e\u2003\u200b\u2028\u3000\ufeff\ufffd\ue000",
    *[" "] * 30,
    "\r\n",
    "    ",
    "x" * 101,
]
ALL_FLAGS = 7


class Description(ctypes.Structure):
    _fields_ = [("size", ctypes.c_uint32), ("path", ctypes.c_char_p)]


class Tokenizer:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(ROOT / "build/lib/libtensorpass_text.so"))
        self.handle = ctypes.c_void_p()
        description = Description(ctypes.sizeof(Description), bytes(path))
        assert self.library.tp_tokenizer_load(ctypes.byref(description), ctypes.byref(self.handle), None) == 0, path

    def convert(self, function, data, length: int, kind, room: int):
        result, count, size = (kind * room)(), ctypes.c_size_t(), ctypes.c_size_t
        assert function(self.handle, data, size(length), ALL_FLAGS, result, size(room), ctypes.byref(count), None) == 0
        return result[: count.value]

    def encode(self, text: str) -> list[int]:
        data = text.encode()
        return self.convert(self.library.tp_tokenizer_encode, data, len(data), ctypes.c_int32, 3 * len(data) + 600)

    def decode(self, ids: list[int]) -> str:
        data = (ctypes.c_int32 * len(ids))(*ids)
        return self.convert(self.library.tp_tokenizer_decode, data, len(ids), ctypes.c_char, 300 * len(ids)).decode()


def check_tokenizer(path: Path) -> None:
    ours, reference = Tokenizer(path), tokenizers.Tokenizer.from_file(str(path))
    pieces = PIECES + [token.content for token in reference.get_added_tokens_decoder().values()][:6]
    chance = random.Random(1)
    for _ in range(10000):
        text = "".join(chance.choices(pieces, k=chance.choice([1, 3, 10, 30, 150])))
        ids = reference.encode(text).ids
        assert ours.encode(text) == ids, ascii(text)
        assert ours.decode(ids) == reference.decode(ids, skip_special_tokens=False), ascii(text)

    def seconds(text: str) -> float:
        return min(timeit.repeat(lambda: ours.encode(text), number=1, repeat=3))

    growth = max(seconds(unit * 400000) / seconds(unit * 40000) for unit in ("a", " ", "\u0301\u0323", "中", "a 1\n"))
    print(f"{path.parent.name}: 10,000 strings agree; ten times the text takes at most {growth:.0f} times as long")


def run(program: str, *arguments) -> str:
    command = [ROOT / "build/bin" / program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def greedy_tokens(model: Path, ids: list[int], count: int) -> list[int]:
    session = onnxruntime.InferenceSession(model)
    empty = {each.name: np.zeros((1, 3, 0, 64), np.float32) for each in session.get_inputs()[2:]}
    ids = list(ids)
    for _ in range(count):
        feeds = {"input_ids": np.array([ids]), "attention_mask": np.ones((1, len(ids)), np.int64), **empty}
        ids.append(int(session.run(["logits"], feeds)[0][0, -1].argmax()))
    return ids[-count:]


def check_language(folder: Path) -> None:
    model, prompt = fetch.export_language_model(folder / "sources", "fp32"), "The old lighthouse keeper"
    ids = tokenizers.Tokenizer.from_file(str(model.with_name("tokenizer.json"))).encode(prompt).ids
    result = json.loads(run("tensorpass", "generate", model, "--prompt", prompt, "--tokens", 32, "--json"))
    assert result["ids"] == greedy_tokens(model, ids, 32) and result["later_programs"] == 0, result
    print("float32 gives ONNX Runtime's 32 tokens:", result)
    reply = run(
        "tensorpass",
        "generate",
        folder / "mind.tpass",
        "--chat",
        "--prompt",
        "What is the capital of France?",
        "--tokens",
        24,
    )
    assert "Paris" in reply, reply
    print("int4 answers:", reply)


def check_speech(folder: Path) -> None:
    """The character speaks an answer, and then listens to its own voice."""

    def talk(*flags) -> dict[str, str]:
        options = ["--headless", "--budget", 100, "--screenshot", folder / "talk.png", "--size", "640x360"]
        output = run("tensorpass-talk", folder, *options, *flags)
        print(output)
        return dict(re.findall(r"^(You|Mira): (.*)", output, re.MULTILINE))

    # The answer must be plain English, since Whisper's smallest model mishears foreign names in any runtime.
    spoken = talk("--say", "How are you today?", "--write", folder / "first.wav")["Mira"]
    heard = talk("--listen", folder / "first.wav", "--write", folder / "second.wav")["You"]
    assert re.findall(r"\w+", heard.lower()) == re.findall(r"\w+", spoken.lower())
    flags = ["--encoder", folder / "ear_encoder.tpass", "--sound", folder / "first.wav"]
    assert run("tensorpass", "generate", folder / "ear_decoder.tpass", *flags).strip() == heard


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/talk/models", help="where the models are kept")
    parser.add_argument("--only", choices=["tokenizers", "language", "speech"])
    arguments = parser.parse_args()
    folder, only = arguments.folder.resolve(), arguments.only
    if only in (None, "tokenizers"):
        for repository in TOKENIZERS:
            check_tokenizer(fetch.download(repository, "tokenizer.json", folder / "sources"))
    if only != "tokenizers":
        fetch.prepare(folder, ROOT / "build/bin/tensorpass")
    if only in (None, "language"):
        check_language(folder)
    if only in (None, "speech"):
        check_speech(folder)


if __name__ == "__main__":
    main()
