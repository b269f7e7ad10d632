"""Downloads the models of tensorpass-talk, and imports them into a folder. `./run talk FOLDER` calls this."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]

LANGUAGE = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "Xenova/whisper-tiny"
VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def download(repository: str, name: str, sources: Path) -> Path:
    """Shows a progress bar. A file that is there already is kept."""
    return Path(hf_hub_download(repository, name, local_dir=sources / repository.split("/")[1]))


def export_language_model(sources: Path, precision: str) -> Path:
    """Returns the ONNX file, which has tokenizer.json beside it."""
    weights, _, tokenizer = (
        download(LANGUAGE, name, sources) for name in ("model.safetensors", "config.json", "tokenizer.json")
    )
    folder = sources / f"smollm2-{precision}"
    if not (folder / "finished").exists():
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "--execution_provider", "cpu"]
        places = ["--input", str(weights.parent), "--output", str(folder), "--cache_dir", str(sources / "builder")]
        # Plain rounding to 4 bits ruins a model this small. This fits each block, and gives the last layer 8 bits.
        method = ["--extra_options", "algo_config=k_quant_last"] if precision == "int4" else []
        subprocess.run([*builder, *places, "--precision", precision, *method], check=True, stdout=subprocess.DEVNULL)
        shutil.copyfile(tokenizer, folder / "tokenizer.json")
        (folder / "finished").touch()
    return folder / "model.onnx"


def prepare(folder: Path, tensorpass: Path) -> None:
    sources = folder / "sources"

    def import_model(source: Path, name: str, *flags: str | Path) -> None:
        subprocess.run(
            [tensorpass, "import", source, "-o", folder / name, *flags], check=True, stdout=subprocess.DEVNULL
        )

    print("1 of 3: Whisper, which listens", flush=True)
    encoder = download(WHISPER, "onnx/encoder_model.onnx", sources)
    import_model(encoder, "ear_encoder.tpass", "--head", "logmel", "--outputs", "last_hidden_state")
    decoder = download(WHISPER, "onnx/decoder_model_merged.onnx", sources)
    tokenizer = download(WHISPER, "tokenizer.json", sources)
    import_model(decoder, "ear_decoder.tpass", "--tail", "generate", "--tokenizer", tokenizer)

    print("2 of 3: SmolLM2, which answers", flush=True)
    mind = export_language_model(sources, "int4")
    import_model(mind, "mind.tpass", "--tail", "generate", "--tokenizer", mind.with_name("tokenizer.json"))

    print("3 of 3: Piper, which speaks", flush=True)
    import_model(download(VOICES, VOICE, sources), "voice.tpass")
    shutil.copyfile(download(VOICES, VOICE + ".json", sources), folder / "voice.json")
    print(f"The models are in {folder}. You may delete {sources}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tensorpass", type=Path, default=Path("tensorpass"), help="the command-line program")
    arguments = parser.parse_args()
    try:
        prepare(arguments.folder.resolve(), arguments.tensorpass)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The models are not ready: {error}\nRun this again to go on from there.")


if __name__ == "__main__":
    main()
