"""Continues a text with a pretrained language model, on the card. Under mpirun, on one card for each rank."""
from __future__ import annotations

import argparse
import io
import json
import math
import os
import re
import sys
import time
import traceback
from typing import Any, Callable, Iterator, Optional

import komorebi as km

from ._errors import optional
from ._files import Files
from ._model import DTYPES, Model, Sampling, check_prompt
from ._ranks import Agreed, Ranks
from ._text import Tokenizer


def ranged(kind: Callable[[str], Any], rule: str, holds: Callable[[Any], Any]) -> Callable[[str], Any]:
    def parse(word: str) -> Any:
        try:
            if holds(value := kind(word)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"must be {rule}, not {word!r}")
    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m komorebi.generate", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL",
        help="a folder, or a name on the Hugging Face hub such as openai-community/gpt2")
    add("--prompt", metavar="TEXT", required=True, help="the text to continue")
    add("--tokens", metavar="N", default=32,
        type=ranged(int, "a whole number from 1", lambda count: count > 0),
        help="the most to add (default: 32)")
    add("--dtype", choices=DTYPES, default="float32", help="of the weights on the card (default: float32)")
    add("--temperature", metavar="T", type=ranged(float, "0 or more", lambda value: 0 <= value < 1e30),
        help="draw tokens at random (default: 0, the likeliest token; 1 with --top-p)")
    add("--top-p", metavar="P", type=ranged(float, "above 0 and at most 1", lambda share: 0 < share <= 1),
        help="draw only from the likeliest tokens that have this share between them")
    add("--seed", metavar="N", default=0,
        type=ranged(int, "from 0 to 2^64 - 1", lambda seed: 0 <= seed < 2**64),
        help="of the draws (default: 0)")
    add("--card", action="append", help="such as virtual:timed,p150 (default: $KOMOREBI_CARD, or virtual); "
        "if there are several, the ranks of each machine take them in turn")
    add("--json", action="store_true", help="print one JSON object in place of the text")
    options = parser.parse_args()
    if options.temperature is None:
        options.temperature = 0.0 if options.top_p is None else 1.0
    return options


def show_progress(done: int, parts: int) -> None:
    """A terminal gets one line that changes; a log, a line for each quarter."""
    line = f"loading [{'#' * (24 * done // parts):24}] {100 * done // parts}%"
    if sys.stderr.isatty():
        print(f"\r{line}", end="\n" * (done == parts), file=sys.stderr, flush=True)
    elif done == 0 or 4 * done // parts > 4 * (done - 1) // parts:
        print(line, file=sys.stderr, flush=True)


def open_card(names: Optional[list[str]]) -> km.Session:
    turn = int(os.environ.get("OMPI_COMM_WORLD_LOCAL_RANK", 0))
    session = km.Session(names[turn % len(names)] if names else None)
    session.set_deadline(600)  # on a busy host, a virtual card may take minutes over one product
    return session


class Text:
    """One run of the command. Making it finds the mistakes that need no weights before it loads those."""

    def __init__(self, options: argparse.Namespace, ranks: Ranks) -> None:
        optional("numpy", "running a model")
        self.options, self.ranks, files = options, ranks, Files(options.model)
        config, self.end_tokens, self.tokenizer = files.config(), files.end_tokens(), Tokenizer(files)
        self.prompt = self.tokenizer.encode(options.prompt)
        check_prompt(config, self.prompt, config.context)
        self.session = open_card(options.card)
        self.timed = bool(re.match(r"virtual:(.*,)?timed\b", self.session.card))
        self.model = Model(self.session, config, files.weights(), options.dtype,
                           len(self.prompt) + options.tokens - 1, ranks,
                           show_progress if ranks.leads else None, use_l1=True)
        self.tokens: list[int] = []
        self.moments = [self.now()]  # the start, and when each token came

    def now(self) -> tuple[float, float]:
        """Seconds on the host, and those that are predicted for the card."""
        predicted = self.session.counters().busy_microseconds / 1e6 if self.timed else math.nan
        return time.perf_counter(), predicted

    def generate(self) -> Iterator[int]:
        sampling = Sampling(self.options.temperature, self.options.top_p or 1, self.options.seed)
        for token in self.model.generate(self.prompt, sampling):
            self.tokens.append(token)
            self.moments.append(self.now())
            if token in self.end_tokens:
                return
            yield token

    def summary(self) -> dict[str, Any]:
        """A rate leaves out the first token, which comes from the prompt. The slowest rank counts."""
        def rate(clock: int) -> Optional[float]:
            seconds = self.ranks.everyones(self.moments[-1][clock] - self.moments[1][clock])
            return (len(self.tokens) - 1) / max(seconds) if all(part > 0 for part in seconds) else None

        stop = ("end_of_text" if self.tokens[-1] in self.end_tokens else
                "tokens" if len(self.tokens) == self.options.tokens else "context")
        return {"model": self.options.model, "dtype": self.options.dtype,
                "cards": self.ranks.everyones(self.session.card), "prompt_token_ids": self.prompt,
                "token_ids": self.tokens, "stop": stop, "tokens_per_second": rate(0),
                "predicted_tokens_per_second": rate(1)}


def describe(summary: dict[str, Any]) -> str:
    why = {"tokens": "", "end_of_text": ", to the end of the text", "context": ", until the context was full"}
    rate, predicted = summary["tokens_per_second"], summary["predicted_tokens_per_second"]
    count = len(summary["token_ids"])
    places = 1 if rate and rate >= 1 else 3  # the timed card may take many seconds over a token
    return (f"{count} token{'s' * (count > 1)} in {summary['dtype']} on {' and '.join(summary['cards'])}"
            + why[summary["stop"]] + (f"; {rate:.{places}f} tokens a second here" if rate else "")
            + (f"; {predicted:.1f} tokens a second predicted for silicon" if predicted else ""))


def run(options: argparse.Namespace, ranks: Ranks) -> None:
    with ranks.together():
        text = Text(options, ranks)
    streams, pieces = ranks.leads and not options.json, []
    if streams:
        print(options.prompt, end="", flush=True)
    for piece in text.tokenizer.stream(text.prompt, text.generate()):
        pieces.append(piece)
        if streams:
            print(piece, end="", flush=True)
    summary = text.summary()
    if streams:
        print(flush=True)
        print(describe(summary), file=sys.stderr)
    elif ranks.leads:
        print(json.dumps({**summary, "text": "".join(pieces)}), flush=True)


def main() -> int:
    options, ranks, status = parse_options(), Ranks(), 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a character
    try:
        ranks = Ranks.of_mpirun()
        run(options, ranks)
        return 0
    except Agreed as error:
        if ranks.leads:
            print(f"komorebi.generate: {error}", file=sys.stderr, flush=True)
        ranks.everyones(None)  # mpirun would end the leader, unheard, as soon as another has failed
        return 1
    except km.KomorebiError as error:
        print(f"komorebi.generate: {f'rank {ranks.rank}: ' * (ranks.count > 1)}{error}", file=sys.stderr)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"komorebi.generate: {error}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
    except KeyboardInterrupt:
        status = 130
    except Exception:
        traceback.print_exc()
    sys.stderr.flush()
    ranks.abort(status)
    return status


if __name__ == "__main__":
    sys.exit(main())
