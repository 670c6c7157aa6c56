"""A transformer on one card, or one rank's share of it."""
from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, Iterator, Literal, NamedTuple, Optional, Sequence
from weakref import WeakValueDictionary

import komorebi as km

from . import _weights
from ._config import Config
from ._errors import ModelError
from ._ranks import Ranks

if TYPE_CHECKING:
    from numpy.typing import NDArray

Dtype = Literal["float32", "bfloat16", "bfloat8_b"]
DTYPES: tuple[Dtype, ...] = ("float32", "bfloat16", "bfloat8_b")

_CHUNK = 128  # how many tokens of a prompt go through the layers at once


@dataclass(frozen=True)
class Sampling:
    """With a temperature of 0, the likeliest token. Otherwise as km.nn.sample."""
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0


class _Affine(NamedTuple):
    weight: km.Tensor
    bias: Optional[km.Tensor]


class _Work:
    """The tensors that so many tokens pass through. Every layer uses the same."""

    def __init__(self, model: Model, tokens: int, memory: Literal["dram", "l1"] = "dram") -> None:
        # Many rows are bound by their bytes, and one row by the work of narrowing and widening it.
        usual: km.DType = "float32" if tokens == 1 else model._narrow

        def rows(columns: int, dtype: km.DType = usual) -> km.Tensor:
            return model.session.empty((tokens, columns), dtype, "tile", memory)

        config, share = model.config, model._share
        self.model = model
        self.first = model.session.empty((1, 1), "int32", memory=memory)  # a position, in the least page
        self.tokens = model.session.empty(tokens, "int32")
        self.positions = model.session.empty(tokens, "int32")
        self.x, self.placed = rows(config.width, "float32"), rows(config.width, "float32")
        self.normed = rows(config.width)
        self.heads = rows((len(share.heads) + 2 * len(share.cache_heads)) * config.head_size)
        self.queries, self.mixed = (rows(len(share.heads) * config.head_size) for _ in range(2))
        self.up, self.hidden = rows(len(share.hidden)), rows(len(share.hidden))


# One in a session, so that however many texts are left unfinished, kernels still have room.
_work_in_l1: WeakValueDictionary[km.Session, _Work] = WeakValueDictionary()


class Model:
    """Puts the weights on the session's card, with caches for `context` tokens or the model's most.

    `weights` gives an array for a name and a shape. `progress` hears how many parts are loaded, and of how
    many. A model makes one text at a time. With `use_l1` its tokens come sooner, but an unfinished text keeps
    some of each core's L1 from the session's other work.
    """

    def __init__(self, session: km.Session, config: Config, weights: _weights.Source,
                 dtype: Dtype = "float32",
                 context: Optional[int] = None, ranks: Optional[Ranks] = None,
                 progress: Optional[Callable[[int, int], None]] = None, *, use_l1: bool = False) -> None:
        progress = progress or (lambda done, parts: None)
        if dtype not in DTYPES:
            raise ModelError(f"the dtype is {dtype!r}, but must be one of {', '.join(DTYPES)}")
        self.session, self.config, self.dtype = session, config, dtype
        self.context = config.context if context is None else min(context, config.context)
        self._ranks = ranks or Ranks()
        self._share = _weights.Share.of(config, self._ranks.rank, self._ranks.count)
        self._narrow: km.DType = "float32" if dtype == "float32" else "bfloat16"
        self._fidelity: Any = "float32" if dtype == "float32" else 3  # a fourth phase is lost in rounding
        self._use_l1 = use_l1
        self._texts = 0  # how many have been begun; the caches hold the last
        self._layers: list[dict[str, _Affine]] = []
        for index in range(config.layers):
            progress(index, config.layers + 1)
            arrays = _weights.layer(config, weights, index, self._share)
            self._layers.append({name: self._put(affine) for name, affine in arrays.items()})
        progress(config.layers, config.layers + 1)
        if self._ranks.leads:
            self._put_ends(weights)
        self._put_tables()
        progress(config.layers + 1, config.layers + 1)

    def _put(self, affine: _weights.Affine) -> _Affine:
        weight, bias = affine
        return _Affine(self.session.tensor(weight, self.dtype if weight.ndim == 2 else "float32", "tile"),
                       None if bias is None else self.session.tensor(bias, "float32", "tile"))

    def _put_ends(self, weights: _weights.Source) -> None:
        config, gpt2 = self.config, self.config.architecture == "gpt2"
        shape = config.vocabulary, config.width
        self._embedding = self._put((weights("wte.weight" if gpt2 else "embed_tokens.weight", shape), None))
        self._head = self._embedding if config.tied else self._put((weights("lm_head.weight", shape), None))
        self._last_norm = self._put(_weights.norm(config, weights, "ln_f" if gpt2 else "norm"))
        self._places = None if not gpt2 else self.session.tensor(
            weights("wpe.weight", (config.context, config.width))[:self.context], "float32", "tile")

    def _put_tables(self) -> None:
        import numpy
        shape = self.context, len(self._share.cache_heads) * self.config.head_size
        self._caches = [[self.session.empty(shape, self._narrow, "tile") for _ in "kv"] for _ in self._layers]
        self._cosines = self._sines = None
        if self.config.frequencies:
            angles = numpy.outer(numpy.arange(self.context), self.config.frequencies)
            self._cosines, self._sines = (self.session.tensor(table, "float32", "tile")
                                          for table in (numpy.cos(angles), numpy.sin(angles)))

    # ---- The steps on the card. Each method queues them, or records them ----

    def _linear(self, x: km.Tensor, product: _Affine, out: km.Tensor, **options: Any) -> km.Tensor:
        return km.nn.linear(x, *product, fidelity=self._fidelity, out=out, **options)

    def _normed(self, work: _Work, norm: Optional[_Affine]) -> Callable[..., km.Tensor]:
        """Gives `_linear` of the norm of work.x. A norm that the weights have absorbed is None."""
        epsilon = self.config.epsilon
        if norm is None:
            return partial(self._linear, work.x, rms_norm_eps=epsilon)
        if norm.bias is None:
            km.nn.rms_norm(work.x, weight=norm.weight, eps=epsilon, out=work.normed)
        else:
            km.nn.layer_norm(work.x, weight=norm.weight, bias=norm.bias, eps=epsilon, out=work.normed)
        return partial(self._linear, work.normed)

    def _embed(self, work: _Work) -> None:
        if not self._ranks.leads:
            work.x.fill(0)
            return
        km.nn.embedding(work.tokens, self._embedding.weight, out=work.x)
        if self._places is not None:
            km.add(work.x, km.nn.embedding(work.positions, self._places, out=work.placed), out=work.x)

    def _attend(self, work: _Work, index: int) -> None:
        config, layer, (keys, values) = self.config, self._layers[index], self._caches[index]
        norms: Any = {name: layer[name].weight for name in ("query_norm", "key_norm") if name in layer}
        self._normed(work, layer.get("attention_norm"))(layer["heads"], work.heads)
        wide, narrow = work.queries.shape[1], keys.shape[1]
        km.nn.rope_and_cache(work.heads, work.heads, work.heads, keys, values, work.first,
                             query_columns=(0, wide), key_columns=(wide, narrow),
                             value_columns=(wide + narrow, narrow), head_size=config.head_size,
                             style="halves" if config.frequencies else "none", cos=self._cosines,
                             sin=self._sines, eps=config.epsilon, out=work.queries, **norms)
        km.nn.attention(work.queries, keys, values, position=work.first, head_size=config.head_size,
                        scale=config.score_scales[index],
                        fidelity="float32" if self.dtype == "float32" else 4, out=work.mixed)
        self._linear(work.mixed, layer["mix"], work.x, residual=work.x if self._ranks.leads else None)

    def _feed_forward(self, work: _Work, index: int) -> None:
        layer, activation = self._layers[index], self.config.activation
        widen = self._normed(work, layer.get("feed_forward_norm"))
        if "gate" in layer and layer["gate"].bias is None and len(work.x) == 1:  # the norm is absorbed
            km.nn.gated_linear(work.x, layer["gate"].weight, layer["up"].weight, activation=activation,
                               fidelity=self._fidelity, rms_norm_eps=self.config.epsilon, out=work.hidden)
        elif "gate" in layer:
            widen(layer["up"], work.up)
            widen(layer["gate"], work.hidden, activation=activation, multiplier=work.up)
        else:
            widen(layer["up"], work.hidden, activation=activation)
        self._linear(work.hidden, layer["down"], work.x, residual=work.x if self._ranks.leads else None)

    def _stages(self, work: _Work) -> list[Callable[[], None]]:
        """From work.tokens to work.x. After each stage, x is the sum of what the ranks have."""
        halves = [partial(half, work, index) for index in range(self.config.layers)
                  for half in (self._attend, self._feed_forward)]
        return [partial(self._embed, work), *halves]

    def _score(self, work: _Work, logits: km.Tensor) -> None:
        self._normed(work, self._last_norm)(self._head, logits)

    def _choose(self, work: _Work, logits: km.Tensor, sampling: Sampling) -> None:
        """From work.x to the next token and its position."""
        if self._ranks.leads:
            self._score(work, logits)
            km.nn.sample(logits, sampling.temperature, sampling.top_p, sampling.seed, counter=work.positions,
                         out=work.tokens)
        for position in (work.first, work.positions):
            km.add(position, 1, out=position)

    # ---- The host's part ----

    def _lone_work(self) -> _Work:
        """In L1 if it may be, since small reads from DRAM halve the rate of the weights beside them."""
        work = _work_in_l1.get(self.session)
        if work is None and self._use_l1:
            with suppress(km.OutOfMemory):
                work = _work_in_l1[self.session] = _Work(self, 1, "l1")
        return work if work is not None and work.model is self else _Work(self, 1)

    def _place(self, work: _Work, first: int) -> None:
        work.positions.write(range(first, first + len(work.x)))
        work.first.write([[first]])

    def _read(self, tokens: Sequence[int], cached: int = 0) -> Iterator[_Work]:
        """Takes the tokens that are not cached through the layers, and stops after each chunk."""
        self._texts += 1
        for first in range(cached, len(tokens), _CHUNK):
            chunk = tokens[first:first + _CHUNK]
            work = _Work(self, len(chunk))
            work.tokens.write(chunk)
            self._place(work, first)
            for stage in self._stages(work):
                stage()
                self._ranks.add_up(work.x)
            yield work

    def _record(self, work: _Work, choose: Callable[[], None]) -> list[km.CommandList]:
        """A token's steps: one list, which is cut only where ranks must add up their parts."""
        lists = [self.session.command_list()]
        for stage in self._stages(work):
            with lists[-1].recording():
                stage()
            if self._ranks.count > 1:
                lists.append(self.session.command_list())
        with lists[-1].recording():
            choose()
        return lists

    def generate(self, prompt: Sequence[int], sampling: Sampling = Sampling(),
                 cached: int = 0) -> Iterator[int]:
        """The tokens that follow, until the context is full. Each is made when it is asked for.

        `cached` says how many of the prompt's first tokens the caches still have: at most all of the text
        before but its last token.
        """
        check_prompt(self.config, prompt, self.context)
        if not 0 <= cached < len(prompt):
            raise ModelError(f"cached is {cached}, but must be from 0 to {len(prompt) - 1}")
        work = self._lone_work()
        logits = self.session.empty((1, self.config.vocabulary), "float32", "tile")
        choose = partial(self._choose, work, logits, sampling)
        *sums, last = self._record(work, choose)
        for chunk in self._read(prompt, cached):
            pass
        work.x[...] = chunk.x[-1:]
        self._place(work, len(prompt) - 1)
        choose()
        text = self._texts
        for _ in range(len(prompt), self.context):
            yield self._ranks.leaders(int(work.tokens.read()[0]))
            if text != self._texts:
                raise ModelError("this text cannot go on, since a later generate or logits has taken the "
                                 "model's caches; a model makes one text at a time")
            for steps in sums:
                steps.schedule()
                self._ranks.add_up(work.x)
            last.schedule()
        yield self._ranks.leaders(int(work.tokens.read()[0]))

    def logits(self, tokens: Sequence[int]) -> NDArray[Any]:
        """For each token, the scores of those that might follow it: (tokens, vocabulary)."""
        import numpy
        check_prompt(self.config, tokens, self.context)
        parts = []
        for work in self._read(tokens):
            if self._ranks.leads:
                logits = self.session.empty((len(work.x), self.config.vocabulary), "float32", "tile")
                self._score(work, logits)
                parts.append(logits.read())
        return self._ranks.leaders(numpy.concatenate(parts) if parts else numpy.empty(0))


def check_prompt(config: Config, prompt: Sequence[int], context: int) -> None:
    if len(prompt) == 0:
        raise ModelError("the prompt has no tokens")
    if len(prompt) > context:
        raise ModelError(f"the prompt has {len(prompt)} tokens, but the context holds only {context}")
    for token in prompt:
        if not 0 <= token < config.vocabulary:
            raise ModelError(f"the prompt has the token {token}, but the model's vocabulary has only "
                             f"{config.vocabulary}")
