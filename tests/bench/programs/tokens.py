"""Usage: tokens.py predicted|wall DTYPE [LAYERS]

Prints the seconds that a token takes with 256 in the cache: predicted for Qwen3-1.7B's shape; or on the wall
for SmolLM2-135M's, and then NumPy's in float32. The weights are random, and the cached rows are zeros.
"""
import re
import statistics
import sys
import time
from typing import Any, Callable, Iterator

import numpy as np

import komorebi as km
import tiny
from komorebi.generate import Config, Model
from reference import Array, Reference

CACHED = 256
COMMON = {"tie_word_embeddings": True, "max_position_embeddings": 2048}
QWEN3 = {**COMMON, "model_type": "qwen3", "vocab_size": 151936, "hidden_size": 2048,
         "intermediate_size": 6144,
         "num_hidden_layers": 28, "num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128}
SMOL = {**COMMON, "model_type": "llama", "vocab_size": 49152, "hidden_size": 576, "intermediate_size": 1536,
        "num_hidden_layers": 30, "num_attention_heads": 9, "num_key_value_heads": 3, "head_dim": 64}


def shared_weights(settings: dict[str, Any]) -> dict[str, Array]:
    """Every layer gets the first one's arrays, to spare the host gigabytes. The card has copies."""
    first = tiny.weights_of({**settings, "num_hidden_layers": 1})
    return {name: first[re.sub(r"\.\d+\.", ".0.", name)] for name in tiny.shapes_of(settings)}


def start(session: km.Session, settings: dict[str, Any], weights: dict[str, Array],
          dtype: Any) -> tuple[Iterator[int], Reference]:
    model = Model(session, Config.parse(settings), lambda name, shape: weights[f"model.{name}"], dtype,
                  CACHED + 32, use_l1=True)
    reference = Reference(settings, weights)
    zeros = np.zeros((settings["num_key_value_heads"], CACHED - 1, settings["head_dim"]), "float32")
    reference.position = CACHED - 1
    reference.cache = dict.fromkeys(range(settings["num_hidden_layers"]), (zeros, zeros))
    return model.generate([1] * CACHED, cached=CACHED - 1), reference


def timed(clock: Callable[[], float], work: Callable[[], Any]) -> tuple[float, Any]:
    before = clock()
    result = work()
    return clock() - before, result


def measure(card: str, settings: dict[str, Any], weights: dict[str, Array], dtype: str,
            count: int) -> tuple[float, float]:
    """The first token, which loads the kernels, does not count. NumPy checks each."""
    with km.Session(card) as session:
        session.set_deadline(600)
        clock = time.perf_counter if card == "virtual" else lambda: session.counters().busy_microseconds / 1e6
        stream, reference = start(session, settings, weights, dtype)
        ours, tokens = zip(*(timed(clock, lambda: next(stream)) for _ in range(1 + count)))
    theirs, logits = zip(*(timed(time.perf_counter, lambda: reference.feed([token])[0])
                           for token in (1, *tokens[:-1])))
    for token, scores in zip(tokens, logits):
        if not scores.max() - scores[token] < scores.std():
            sys.exit(f"the card chose {token}, and NumPy {scores.argmax()}")
    return statistics.median(ours[1:]), statistics.median(theirs[1:])


def main(kind: str, dtype: str, layers: str = "") -> None:
    settings: dict[str, Any] = dict(QWEN3 if kind == "predicted" else SMOL)
    settings["num_hidden_layers"] = int(layers or settings["num_hidden_layers"])
    if kind == "predicted":
        print(measure("virtual:timed,p150", settings, shared_weights(settings), dtype, 1)[0])
    else:
        print(*measure("virtual", settings, tiny.weights_of(settings), dtype, 5))


if __name__ == "__main__":
    main(*sys.argv[1:])
