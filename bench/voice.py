"""A speech model's time on generated inputs, against its time on a real sentence."""

import json
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import hf_hub_download

from bench.harness import Finding, Ratio, alternate, measure

VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PHONEMES = 100

# "The morning train was late, so we walked home."
SENTENCE = "ðə mˈɔːɹnɪŋ tɹˈeɪn wʌz lˈeɪt, sˌoʊ wiː wˈɔːkt hˈoʊm."  # noqa: RUF001


def real_inputs(settings_file: str) -> list[str]:
    """The flags for the sentence, as Piper encodes it: a pad follows the start and each phoneme."""
    settings = json.loads(Path(settings_file).read_text())
    id_of = {symbol: ids[0] for symbol, ids in settings["phoneme_id_map"].items()}
    padded = [id_of[symbol] for phoneme in "^" + SENTENCE for symbol in (phoneme, "_")]
    ids = [*padded[: PHONEMES - 1], id_of["$"]]
    scales = [settings["inference"][key] for key in ("noise_scale", "length_scale", "noise_w")]
    return [
        f"--input=input=1x{PHONEMES}xi64={','.join(map(str, ids))}",
        f"--input=input_lengths=1xi64={PHONEMES}",
        f"--input=scales=3xf32={','.join(map(str, scales))}",
    ]


def generated_against_real() -> Iterator[Finding]:
    model = hf_hub_download(VOICES, VOICE)
    flags = {
        "generated": ["--dim", "batch_size=1", "--dim", f"phonemes={PHONEMES}"],
        "real": real_inputs(hf_hub_download(VOICES, f"{VOICE}.json")),
    }
    audio = {}

    def median_ms(side: str) -> float:
        result = measure(model, *flags[side], "--runs", 12, "--warmup", 1, "--no-check")
        audio[side] = result["outputs"][0]["shape"][-1]
        return float(result["latency_ms"]["median"])

    times = alternate(
        5, {"generated": lambda: median_ms("generated"), "real": lambda: median_ms("real")}
    )
    ratio = Ratio.of(times["generated"], times["real"])
    yield Finding("samples of audio: generated, real", f"{audio['generated']}, {audio['real']}")
    yield Finding(
        f"Piper at {PHONEMES} phonemes, generated over real",
        str(ratio),
        "0.67 to 1.5",
        1 / 1.5 <= ratio.median <= 1.5,
    )
