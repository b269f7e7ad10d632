"""Tokenizers and generators. tensorpass_text.h states the contract of each call."""

import ctypes
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tensorpass import _native as native
from tensorpass._arrays import as_array, type_of
from tensorpass._conversion import StrPath, array_of
from tensorpass._handles import Handle, Owner
from tensorpass._library import Error, call, invoke
from tensorpass._model import Model
from tensorpass._native import ReplyFlags, ReplyState, Speaker, Status, TextFlags


class Tokenizer:
    """A Hugging Face tokenizer. It needs no context, and any number of threads may use it at once."""

    def __init__(self, source: StrPath | bytes | Model) -> None:
        """Loads a tokenizer.json, the bytes of one, or the one in a model that was imported with --tokenizer."""
        self._value = ctypes.c_void_p()
        with source._handle if isinstance(source, Model) else nullcontext() as model:
            if isinstance(source, Model):
                desc = native.tp_tokenizer_desc(model=model)
            elif isinstance(source, bytes):
                data = ctypes.cast(ctypes.c_char_p(source), ctypes.c_void_p)
                desc = native.tp_tokenizer_desc(data=data, data_size=len(source))
            else:
                desc = native.tp_tokenizer_desc(path=os.fspath(source))
            call("tp_tokenizer_load", desc, ctypes.byref(self._value))
        # At exit, another thread may still be using it.
        weakref.finalize(self, invoke, "tp_tokenizer_destroy", self._value).atexit = False

    def encode(self, text: str, *, special: bool = False, whole: bool = False, sized: bool = False) -> list[int]:
        """With all three flags, it gives what Hugging Face's `encode` does.

        `special` lets the names of special tokens stand for them, so never set it for what a player types. `whole`
        adds the tokens that go around a whole text. `sized` truncates and pads, if the file asks for that.
        """
        data = text.encode()
        flags = TextFlags.SPECIAL * bool(special) | TextFlags.WHOLE * bool(whole) | TextFlags.SIZED * bool(sized)
        count = ctypes.c_size_t(len(data) + 8)
        while True:
            tokens = (ctypes.c_int32 * count.value)()
            call("tp_tokenizer_encode", self._value, data, len(data), flags, tokens, len(tokens), ctypes.byref(count))
            if count.value <= len(tokens):
                return tokens[: count.value]

    def decode(self, tokens: Iterable[int], *, special: bool = False) -> str:
        """Turns tokens into text. Special tokens are left out, unless `special` is set."""
        given = array_of("tokens", ctypes.c_int32, tokens)
        flags, size = TextFlags.SPECIAL * bool(special), ctypes.c_size_t(8 * len(given))
        while True:
            text = ctypes.create_string_buffer(size.value)
            call("tp_tokenizer_decode", self._value, given, len(given), flags, text, len(text), ctypes.byref(size))
            if size.value <= len(text):
                return text.raw[: size.value].decode()

    def __reduce__(self) -> str:
        raise TypeError("a Tokenizer cannot be copied or pickled; make another")


@dataclass(frozen=True, kw_only=True)
class ChatFormat:
    """The text before and after each speaker's turn, in which special tokens may be named."""

    begin: str = ""
    user: tuple[str, str] = ("", "")
    assistant: tuple[str, str] = ("", "")
    system: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Reply:
    """The latest reply, so far (tp_reply)."""

    state: ReplyState
    text: str
    tokens: list[int]
    length: int
    """The number of tokens in the whole conversation."""
    computed: int
    choice: int | None


class Generator(Owner):
    """One conversation with a language model."""

    def __init__(
        self,
        model: Model,
        *,
        encoder: Model | None = None,
        tokenizer: Tokenizer | None = None,
        chat_format: ChatFormat | None = None,
        capacity: int = 0,
        chunk: int = 0,
    ) -> None:
        """Prepares a decoder that was imported with --tail generate. The arguments are those of tp_generator_desc."""
        if encoder is not None and encoder.context is not model.context:
            raise Error("the encoder must be in the same context as the decoder", Status.ERROR_INVALID_ARGUMENT)
        self.model = model
        desc = native.tp_generator_desc(
            model=model._handle.value,
            encoder=None if encoder is None else encoder._handle.value,
            tokenizer=None if tokenizer is None else tokenizer._value,
            capacity=capacity,
            chunk=chunk,
        )
        if chat_format is not None:
            before, after = zip(*(getattr(chat_format, each.name.lower()) for each in Speaker), strict=True)
            chat = native.tp_chat_format(begin=chat_format.begin, before=before, after=after)
            desc.chat_format = ctypes.pointer(chat)
        super().__init__(Handle("generator", ctypes.c_void_p(), model.context._handle))
        with self._handle as value:
            call("tp_generator_create", desc, ctypes.byref(value))

    def append(self, tokens: Iterable[int]) -> None:
        """Adds tokens to the conversation."""
        given = array_of("tokens", ctypes.c_int32, tokens)
        self._handle.call("tp_generator_append", given, len(given))

    def say(self, text: str, speaker: Speaker = Speaker.USER) -> None:
        """Adds a turn of a chat. Nothing in `text` becomes a special token."""
        self._handle.call("tp_generator_say", speaker, text)

    def truncate(self, length: int) -> None:
        """Forgets all but the first `length` tokens."""
        self._handle.call("tp_generator_truncate", length)

    def set_source(self, source: ArrayLike) -> None:
        """Empties the conversation, and gives the encoder a row of samples as floats, or of tokens as integers."""
        array = np.asarray(source)
        if array.ndim != 1:
            raise Error(f"the source has the shape {array.shape}, but must be one row", Status.ERROR_SHAPE)
        if array.dtype.kind == "f":
            array = np.ascontiguousarray(array, np.float32)
        else:
            array = as_array("source", array.tolist(), np.int32)
        self._handle.call("tp_generator_set_source", type_of("source", array.dtype), array.ctypes.data, array.size)

    def start(
        self,
        *,
        max_tokens: int = 0,
        temperature: float = 0,
        top_k: int = 0,
        top_p: float = 0,
        repetition_penalty: float = 0,
        seed: int = 0,
        stop_tokens: Sequence[int] = (),
        stop_strings: Sequence[str] = (),
        choices: Sequence[str] = (),
        ignore_end: bool = False,
    ) -> None:
        """Starts a reply (tp_reply_desc). By default it takes the likeliest token, until the model ends its turn."""
        desc = native.tp_reply_desc(
            flags=ReplyFlags.IGNORE_END * bool(ignore_end),
            max_tokens=max_tokens,
            repetition_penalty=repetition_penalty,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            seed=seed,
            stop_tokens=array_of("stop_tokens", ctypes.c_int32, stop_tokens),
            stop_token_count=len(stop_tokens),
            stop_strings=array_of("stop_strings", ctypes.c_char_p, stop_strings),
            stop_string_count=len(stop_strings),
            choices=array_of("choices", ctypes.c_char_p, choices),
            choice_count=len(choices),
        )
        self._handle.call("tp_generator_start", desc)

    def advance(self, budget_ms: float) -> bool:
        """Issues about `budget_ms` of GPU work. Call it once a frame. Gives True while a reply is in progress."""
        reply = native.tp_reply()
        with self._handle as generator:
            call("tp_generator_advance", generator, budget_ms)
            call("tp_generator_get_reply", generator, reply)
        return bool(reply.state == ReplyState.RUNNING)

    def stream(self, budget_ms: float = 50) -> Iterator[str]:
        """For programs with no frames: advances until the reply ends, and yields its text as that grows."""
        shown, is_running = 0, True
        while is_running:
            is_running = self.advance(budget_ms)
            text = self.reply().text
            if len(text) > shown:
                yield text[shown:]
                shown = len(text)

    def cancel(self) -> None:
        """Ends a reply that is in progress. The tokens that have arrived stay in the conversation."""
        self._handle.call("tp_generator_cancel")

    def reply(self) -> Reply:
        reply = native.tp_reply()
        with self._handle as generator:
            call("tp_generator_get_reply", generator, reply)
            # As a c_char_p, the text would end at a zero byte that the model wrote.
            address = ctypes.c_void_p.from_buffer(reply, vars(native.tp_reply)["text"].offset)
            return Reply(
                ReplyState(reply.state),
                ctypes.string_at(address, reply.text_bytes).decode(),
                reply.tokens[: reply.token_count],
                reply.length,
                reply.computed,
                reply.choice if reply.choice >= 0 else None,
            )
