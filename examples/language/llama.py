"""A decoder of the Llama family, and what NumPy says that its scores must be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from examples.language import bytewise
from examples.layers import Floats


@dataclass
class Layer:
    """A matrix has a row for each output. Rotation pairs the two halves of a head."""

    attention_norm: Floats
    query: Floats
    key: Floats
    value: Floats
    output: Floats
    feed_norm: Floats
    gate: Floats
    up: Floats
    down: Floats


@dataclass
class Llama:
    embedding: Floats
    layers: list[Layer]
    final_norm: Floats
    head: Floats  # It may be the embedding itself.
    heads: int
    context: int
    tokenizer: dict[str, Any]  # As in tokenizer.json.
    start_token: int
    end_token: int
    adds_start_token: bool
    rotation_base: float = 1e4
    epsilon: float = 1e-5

    @property
    def vocabulary(self) -> int:
        return len(self.embedding)

    @property
    def width(self) -> int:
        return len(self.final_norm)

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def cache_heads(self) -> int:
        return len(self.layers[0].key) // self.head_size

    def rotations(self) -> tuple[Floats, Floats]:
        """The cosines and the sines, by position and by pair."""
        rates = self.rotation_base ** (-np.arange(0, self.head_size, 2) / self.head_size)
        angles = np.outer(np.arange(self.context), rates)
        return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

    def logits(self, tokens: Sequence[int]) -> Floats:
        """A row after each token, worked out with no cache."""
        state = self.embedding[list(tokens)]
        for layer in self.layers:
            state = state + self._attend(layer, self._norm(state, layer.attention_norm))
            normed = self._norm(state, layer.feed_norm)
            gate = normed @ layer.gate.T
            state = state + (gate / (1 + np.exp(-gate)) * (normed @ layer.up.T)) @ layer.down.T
        return np.asarray(self._norm(state, self.final_norm) @ self.head.T)

    def greedy(self, prompt: Sequence[int], count: int) -> list[int]:
        tokens = list(prompt)
        for _ in range(count):
            tokens.append(int(self.logits(tokens)[-1].argmax()))
        return tokens[len(prompt) :]

    def _norm(self, state: Floats, scale: Floats) -> Floats:
        spread = np.sqrt((state**2).mean(axis=-1, keepdims=True) + self.epsilon)
        return np.asarray(state / spread * scale)

    def _attend(self, layer: Layer, state: Floats) -> Floats:
        length = len(state)
        cos, sin = (table[:length] for table in self.rotations())

        def by_head(weights: Floats) -> Floats:
            split = (state @ weights.T).reshape(length, -1, self.head_size).swapaxes(0, 1)
            return split.repeat(self.heads // len(split), axis=0)

        def rotated(vectors: Floats) -> Floats:
            first, second = np.split(vectors, 2, axis=-1)
            return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

        scores = rotated(by_head(layer.query)) @ rotated(by_head(layer.key)).swapaxes(1, 2)
        scores = np.where(np.tri(length, dtype=bool), scores / self.head_size**0.5, -np.inf)
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = odds / odds.sum(axis=-1, keepdims=True) @ by_head(layer.value)
        return np.asarray(mixed.swapaxes(0, 1).reshape(length, -1) @ layer.output.T)


def seeded(seed: int = 0, layers: int = 2, width: int = 64, context: int = 512) -> Llama:
    """Its scores are as decided as a trained model's, and depend on every earlier token."""
    random = np.random.default_rng(seed)

    def matrix(rows: int, columns: int, gain: float = 1) -> Floats:
        return np.asarray(random.standard_normal((rows, columns)) * gain / columns**0.5, np.float32)

    def norm() -> Floats:
        return random.uniform(0.8, 1.2, width).astype(np.float32)

    def layer() -> Layer:
        return Layer(
            attention_norm=norm(),
            query=matrix(width, width, 1.2),
            key=matrix(width // 2, width, 1.2),
            value=matrix(width // 2, width),
            output=matrix(width, width),
            feed_norm=norm(),
            gate=matrix(2 * width, width),
            up=matrix(2 * width, width),
            down=matrix(width, 2 * width, 0.5),
        )

    return Llama(
        embedding=matrix(bytewise.VOCABULARY, width, width**0.5),
        layers=[layer() for _ in range(layers)],
        final_norm=norm(),
        head=matrix(bytewise.VOCABULARY, width, 3),
        heads=4,
        context=context,
        tokenizer=bytewise.tokenizer(),
        start_token=bytewise.START,
        end_token=bytewise.END,
        adds_start_token=False,
    )
