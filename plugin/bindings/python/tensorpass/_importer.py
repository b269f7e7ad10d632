"""Runs the importer. It is a process of its own, so that its Protocol Buffers never meet those of the package onnx."""

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tensorpass._conversion import StrPath
from tensorpass._library import PROGRAM, Error, logger
from tensorpass._native import Status, tp_model_desc

_ASSET_MAGIC = b"\x89TPASS\r\n"


def import_model(source: StrPath, output: StrPath, flags: Sequence[str] = ()) -> str:
    """Writes the asset of an .onnx or .tflite file, as `tensorpass import` does with `flags`. Gives its report."""
    if isinstance(flags, str):
        raise TypeError('give the flags as a list, such as ["--state", "out=in"]')
    # An absolute path cannot be taken for a flag.
    command = [PROGRAM, "import", Path(source).absolute(), "--output", Path(output).absolute()]
    try:
        done = subprocess.run(
            [*map(str, command), *flags],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as failure:
        raise Error(f"cannot start the importer: {failure}", Status.ERROR_FILE) from None
    said = done.stderr.strip().removeprefix("tensorpass: ")
    if done.returncode != 0:
        raise Error(said or f"the importer ended with the status {done.returncode}")
    if said:
        logger.warning("%s", said)
    return done.stdout


def _is_asset(source: Path | bytes) -> bool:
    if isinstance(source, bytes):
        return source.startswith(_ASSET_MAGIC)
    try:
        if not source.is_file():
            raise Error(f"{str(source)!r} is not a file; check the path", Status.ERROR_FILE)
        with source.open("rb") as file:
            return source.suffix.lower() == ".tpass" or file.read(len(_ASSET_MAGIC)) == _ASSET_MAGIC
    except OSError as failure:
        raise Error(f"cannot read {str(source)!r}: {failure.strerror}", Status.ERROR_FILE) from None


@contextmanager
def asset_of(given: StrPath | bytes, flags: Sequence[str]) -> Iterator[tp_model_desc]:
    """Describes an asset for tp_model_load, after importing it if need be."""
    source = given if isinstance(given, bytes) else Path(given)
    if _is_asset(source):
        if flags:
            raise Error("an asset is imported already, so it takes no import flags", Status.ERROR_INVALID_ARGUMENT)
        if isinstance(source, bytes):
            yield tp_model_desc(data=ctypes.cast(ctypes.c_char_p(source), ctypes.c_void_p), data_size=len(source))
        else:
            yield tp_model_desc(path=bytes(source))
        return
    # The plugin keeps a large asset's file open, so its name can go at once.
    with tempfile.TemporaryDirectory(prefix="tensorpass-") as folder:
        if isinstance(source, bytes):
            data, source = source, Path(folder, "model")
            source.write_bytes(data)
        asset = Path(folder, "model.tpass")
        import_model(source, asset, flags)
        yield tp_model_desc(path=bytes(asset))
