"""Each kind of model on the card, against NumPy."""
import itertools
from typing import Any, Iterator, Mapping
from unittest import mock

import numpy as np

import komorebi as km
import support
import tiny
from komorebi.generate import Files, Model, ModelError, Sampling
from reference import Reference

PROMPT = [int(token) for token in np.random.default_rng(2).integers(0, 261, 150)]


def reference(settings: Mapping[str, Any]) -> Reference:
    return Reference(settings,
                     {name: weight.astype("float64") for name, weight in tiny.weights_of(settings).items()})


def first(count: int, tokens: Iterator[int]) -> list[int]:
    return list(itertools.islice(tokens, count))


class Models(support.WithSession):
    def load(self, settings: Mapping[str, Any], dtype: Any = "float32", use_l1: bool = False,
             **saving: Any) -> Model:
        files = Files(tiny.write_model(self.scratch(), settings, **saving))
        return Model(self.session, files.config(), files.weights(), dtype, use_l1=use_l1)

    def assert_logits(self, model: Model, settings: Mapping[str, Any], tokens: int, share: float) -> None:
        expected = reference(settings).feed(PROMPT[:tokens])
        self.assertLess(np.abs(model.logits(PROMPT[:tokens]) - expected).max(),
                        share * np.abs(expected).max())

    def test_float32_gives_the_references_logits_and_tokens(self) -> None:
        for name, settings in tiny.MODELS.items():
            with self.subTest(name):
                model = self.load(settings)
                self.assert_logits(model, settings, 12, 2e-5)
                self.assertEqual(first(5, model.generate(PROMPT[:30])),
                                 reference(settings).greedy(PROMPT[:30], 5))

    def test_narrow_dtypes_come_close(self) -> None:
        for name, (dtype, share) in itertools.product(("gpt2", "qwen3"),
                                                      (("bfloat16", 0.04), ("bfloat8_b", 0.06))):
            with self.subTest(name=name, dtype=dtype):
                settings = tiny.MODELS[name]
                model = self.load(settings, dtype)
                self.assert_logits(model, settings, 140, share)
                tokens = first(6, model.generate(PROMPT[:30]))
                logits = reference(settings).feed(PROMPT[:30] + tokens[:-1])[-6:]
                self.assertLess((logits.max(1) - logits[range(6), tokens]).max(),
                                share * np.abs(logits).max())

    def test_a_prompt_of_several_chunks_goes_on_until_the_context_is_full(self) -> None:
        settings = {**tiny.GPT2, "n_embd": 32, "n_head": 1, "n_positions": 134}
        self.assertEqual(list(self.load(settings).generate(PROMPT[:131])),
                         reference(settings).greedy(PROMPT[:131], 4))

    def test_a_model_makes_one_text_after_another_or_goes_on_with_one(self) -> None:
        model, expected = self.load(tiny.LLAMA), reference(tiny.LLAMA).greedy(PROMPT[:1], 6)
        first(2, model.generate(PROMPT[5:12]))
        self.assertEqual(first(3, model.generate(PROMPT[:1])), expected[:3])
        self.assertEqual(first(3, model.generate([0, 0, 0, expected[2]], cached=3)), expected[3:])

    def test_a_text_cannot_go_on_once_another_has_begun(self) -> None:
        model = self.load(tiny.LLAMA)
        earlier, later = model.generate(PROMPT[:2]), model.generate(PROMPT[2:5])
        next(earlier), next(later)
        self.assertRaisesRegex(ModelError, "one text at a time", next, earlier)
        next(later), model.logits(PROMPT[:1])
        self.assertRaisesRegex(ModelError, "one text at a time", next, later)

    def test_texts_of_many_models_leave_kernels_their_room_in_l1(self) -> None:
        files = Files(tiny.write_model(self.scratch(), tiny.LLAMA))
        expected = reference(tiny.LLAMA).greedy(PROMPT[:1], 2)
        texts = [Model(self.session, files.config(), files.weights(), use_l1=True).generate(PROMPT[:1])
                 for _ in range(24)]
        self.assertEqual({next(text) for text in texts}, {expected[0]})
        self.assertEqual([next(texts[0]), next(texts[-1])], [expected[1]] * 2)

    def test_an_unfinished_text_keeps_l1_only_if_it_was_asked_to(self) -> None:
        def take_the_rest() -> None:
            self.session.empty((560 // 4 * 32, 32), "float32", "tile", "l1", (0, 1)).free()

        plain, quick = (self.load(tiny.LLAMA, use_l1=asked).generate(PROMPT[:2]) for asked in (False, True))
        tokens = first(3, plain)
        take_the_rest()
        self.assertEqual(first(3, quick), tokens)
        self.assertRaises(km.OutOfMemory, take_the_rest)
        del quick
        take_the_rest()

    def test_a_text_needs_no_room_in_l1(self) -> None:
        model, empty = self.load(tiny.LLAMA, use_l1=True), km.Session.empty

        def only_in_dram(session: km.Session, shape: Any, dtype: Any, layout: Any = None,
                         memory: Any = "dram") -> km.Tensor:
            return empty(session, shape if memory == "dram" else (1 << 15, 1 << 12), dtype, layout, memory)

        with mock.patch.object(km.Session, "empty", only_in_dram):
            tokens = first(2, model.generate(PROMPT[:1]))
        self.assertEqual(tokens, reference(tiny.LLAMA).greedy(PROMPT[:1], 2))

    def test_shards_and_narrow_files_hold_the_same_model(self) -> None:
        for dtype, shards in (("BF16", 3), ("F16", 1)):
            with self.subTest(dtype):
                files = Files(tiny.write_model(self.scratch(), tiny.LLAMA, dtype, shards)).weights()
                for name, weight in tiny.weights_of(tiny.LLAMA).items():
                    np.testing.assert_array_equal(files(name.removeprefix("model."), weight.shape), weight)

    def test_a_token_is_one_list_and_one_read(self) -> None:
        tokens = self.load(tiny.QWEN3, "bfloat16").generate(PROMPT[:3], Sampling(0.8, 0.9, 1))
        next(tokens)
        with mock.patch.object(km.CommandList, "schedule", autospec=True) as schedule:
            before = self.session.counters()
            next(tokens)
            self.assertEqual((self.session.counters() - before).dram_read_bytes, 0)
        schedule.assert_called_once()

    def test_draws_come_from_the_nucleus_and_follow_the_seed(self) -> None:
        model = self.load(tiny.LLAMA)
        drawn, again, other = (first(8, model.generate(PROMPT[:2], Sampling(2.0, 0.5, seed)))
                               for seed in (7, 7, 8))
        self.assertEqual(drawn, again)
        self.assertNotEqual(drawn, other)
        weights = np.exp(reference(tiny.LLAMA).feed(PROMPT[:2] + drawn[:-1])[1:] / 2)
        above = [row[row > row[token]].sum() / row.sum() for row, token in zip(weights, drawn)]
        self.assertTrue(0.1 < max(above) < 0.5, above)

    def test_a_prompt_that_cannot_be_read_is_refused(self) -> None:
        model = self.load(tiny.GPT2)
        for prompt, words in ((PROMPT[:0], "no tokens"), ([1] * 161, "161 tokens.* only 160"),
                              ([1, 261], "token 261")):
            with self.subTest(words), self.assertRaisesRegex(ModelError, words):
                next(model.generate(prompt))
