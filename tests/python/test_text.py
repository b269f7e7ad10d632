"""Tokenizers and generators."""

import json
from pathlib import Path

import numpy as np
from onnx import numpy_helper

from support import SHARED, Test, model_of, needs_shared
from tensorpass import ChatFormat, Context, Generator, Model, ReplyState, Speaker, Status, Tokenizer, import_model

# "Ā" is a zero byte, and "Ã" and "©" are the two bytes of "é".
WORDS = ["<|im_start|>", "<|im_end|>", "a", "b", "Ā", "Ã", "©", "ab"]
TOKENIZER = json.dumps(
    {
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "decoder": {"type": "ByteLevel"},
        "model": {"type": "BPE", "merges": ["a b"], "vocab": {word: i for i, word in enumerate(WORDS)}},
        "added_tokens": [{"id": i, "content": WORDS[i], "special": True, "normalized": False} for i in (0, 1)],
    }
).encode()
# After any token it goes on with "a", "é", a zero byte, "b" and the end.
NEXT = [2, 2, 5, 1, 3, 6, 4, 2]
RECITER = model_of(
    "(int64[1, n] input_ids, float[1, past, 8] cache) => (float[1, n, 8] logits, float[1, total, 8] present) {"
    " logits = Gather(table, input_ids) present = Concat<axis = 1>(cache, logits) }",
    numpy_helper.from_array(9 * np.eye(8, dtype=np.float32)[NEXT], "table"),
)


def write_reciter(asset: Path) -> None:
    source, tokenizer = asset.with_suffix(".onnx"), asset.with_suffix(".json")
    source.write_bytes(RECITER)
    tokenizer.write_bytes(TOKENIZER)
    import_model(source, asset, ["--state", "present=cache", "--tail", "generate", "--tokenizer", str(tokenizer)])


class Text(Test):
    def test_a_tokenizer(self):
        tokenizer = Tokenizer(TOKENIZER)
        self.assertEqual(tokenizer.encode("abé\0<|im_end|>", special=True), [7, 5, 6, 4, 1])
        self.assertNotIn(1, tokenizer.encode("<|im_end|>"))
        self.assertEqual(tokenizer.decode(np.array([7, 5, 6, 4, 1])), "abé\0")
        self.assertEqual(tokenizer.decode([0] * 9, special=True), WORDS[0] * 9)
        self.assertEqual((tokenizer.encode(""), tokenizer.decode([])), ([], ""))
        with self.refuses(Status.ERROR_BAD_MODEL, "."):
            Tokenizer(TOKENIZER[:-1])

    def test_a_conversation(self):
        asset = self.folder() / "reciter.tpass"
        write_reciter(asset)
        model = Model(Context(), asset)
        self.assertEqual(Tokenizer(model).encode("ab"), Tokenizer(asset.with_suffix(".json")).encode("ab"))
        turn = ("<|im_start|>", "<|im_end|>")
        generator = Generator(model, capacity=32, chat_format=ChatFormat(user=turn, assistant=turn))
        self.assertEqual((generator.reply().state, generator.reply().text), (ReplyState.NONE, ""))

        def reply(**wishes):
            generator.truncate(0)
            generator.say("ab", Speaker.USER)
            generator.start(**wishes)
            text = "".join(generator.stream(0.01))
            self.assertEqual(text, generator.reply().text)
            return generator.reply()

        self.assertEqual((reply().text, reply().tokens), ("aé\0b", [2, 5, 6, 4, 3]))
        self.assertEqual(reply(stop_strings=["é"]).text, "a")
        self.assertEqual(reply(stop_tokens=[4]).text, "aé")
        self.assertEqual(reply(max_tokens=1).state, ReplyState.MAX_TOKENS)
        self.assertEqual(reply(ignore_end=True).state, ReplyState.CONTEXT_FULL)
        self.assertEqual((reply(choices=["b", "a"]).choice, reply().choice), (1, None))
        drawn = [reply(temperature=100, max_tokens=12, ignore_end=True, seed=seed).tokens for seed in (1, 2, 1)]
        self.assertEqual((drawn[0] == drawn[1], drawn[0] == drawn[2]), (False, True))
        self.assertRaises(TypeError, generator.start, stop_strings="ab")
        with self.refuses(Status.ERROR_INVALID_ARGUMENT, "encoder"):
            generator.set_source([0.5, 0.25])
        generator.start()
        generator.cancel()
        self.assertEqual(generator.reply().state, ReplyState.CANCELLED)
        model.context.close()
        with self.refuses(Status.ERROR_STALE_HANDLE, "the context is closed"):
            generator.advance(1)

    @needs_shared
    def test_a_llama_picks_the_tokens_that_onnx_runtime_does(self):
        case = SHARED / "decoders/llama_dynamo"
        expected = json.loads((case / "greedy.json").read_text())
        generator = Generator(Model(Context(), case / "model.onnx", import_flags=["--tail", "generate"]), capacity=128)
        generator.append(expected["prompt"])
        generator.start(max_tokens=len(expected["tokens"]))
        while generator.advance(20):
            pass
        self.assertEqual(generator.reply().tokens, expected["tokens"])
