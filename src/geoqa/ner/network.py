"""The character Lattice-LSTM-CRF (Zhang and Yang 2018), in both directions at once, and its optional intent head.

Training runs whole batches through `geoqa.ner.recurrence`. The exported form scans one sentence with dense word slots:
a word's cell is made at its first character, and adds to a numerator and a denominator that wait at its last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan
from torch.nn.functional import cross_entropy, embedding, linear, pad

from geoqa.core.models import PADDING, UNKNOWN
from geoqa.ner.crf import crf_loss
from geoqa.ner.features import GRAMS, LETTERS, WITHIN
from geoqa.ner.lattice import BEGIN, END, INSIDE, Lattice
from geoqa.ner.recurrence import Plan, Recurrence, rows_of

LENGTHS = 12  # longer words share one length embedding
FORBIDDEN = -40.0  # as good as impossible; far lower, and exp() takes its slow path
INTENT_WEIGHT = 8  # of a sentence's intent against its tags; chosen on ATIS's and CAIS's dev sets
GRAM_WIDTH, LETTER_WIDTH, FILTERS = 32, 16, 32


@dataclass(frozen=True)
class Sizes:
    embedding: int = 64
    hidden: int = 64
    dropout: float = 0.25
    forget: float = 0.0  # the share of tokens, and of bigrams, that lose their trained vector in a training step
    split: float = 0.0  # the weight of the auxiliary losses on a tag's parts
    shared: bool = True  # whether tags share weights through their parts


@dataclass(frozen=True)
class Extras:
    """What a corpus adds to the network: the sizes of its `Features`, and its intents."""

    grams: int
    letters: int
    words: Tensor  # (words, any width), pretrained
    intents: int = 0


class Dropout(nn.Dropout):
    """Eight draws from each random number: torch's own would take a tenth of a CPU's training step."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        draws = torch.empty(inputs.numel() // 8 + 1, dtype=torch.int64, device=inputs.device).random_(-(2**63), None)
        cut = round(256 * self.p)
        kept = (draws.view(torch.uint8)[: inputs.numel()].view(inputs.shape).to(inputs.dtype) - (cut - 1)).clamp_(0, 1)
        return inputs * kept.mul_(256 / (256 - cut))


class Pretrained(nn.Module):
    """Fixed vectors, projected, so that tokens never trained on move too."""

    def __init__(self, vectors: Tensor, width: int) -> None:
        super().__init__()
        self.vectors: Tensor
        self.register_buffer("vectors", vectors * vectors.shape[1] ** 0.5, persistent=False)
        self.project = nn.Linear(vectors.shape[1], width, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        projected: Tensor = self.project(embedding(rows, self.vectors))
        return projected


class Spelling(nn.Module):
    """The character CNN under a word token (Ma and Hovy 2016)."""

    def __init__(self, letters: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(letters, LETTER_WIDTH, padding_idx=PADDING)
        self.filters = nn.Linear(3 * LETTER_WIDTH, FILTERS)

    def forward(self, letters: Tensor) -> Tensor:
        padded = self.embed(pad(letters, (1, 1)))  # (tokens, letters + 2, width)
        pooled: Tensor = self.filters(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], 2)).amax(1)
        return pooled.relu()


class IntentHead(nn.Module):
    """Attention pooling (Liu and Lane 2016)."""

    def __init__(self, width: int, intents: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.Linear(width, 64), nn.Tanh(), nn.Linear(64, 1, bias=False))
        self.classify = nn.Sequential(Dropout(0.3), nn.Linear(width, intents))

    def pool(self, states: Tensor, present: Tensor) -> Tensor:
        shares: Tensor = self.attend(states).masked_fill(~present[..., None], -1e4).softmax(1)  # (batch, length, 1)
        return (shares * states).sum(1)

    def forward(self, states: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The states that the tags are read from, and the intents' scores."""
        return states, self.classify(self.pool(states, present))


class LatticeLstmCrf(nn.Module):
    def __init__(
        self, pretrained: Tensor, kinds: int, types: Sequence[str], sizes: Sizes, extras: Extras | None = None
    ) -> None:
        """`pretrained` is (alphabet, any width)."""
        super().__init__()
        width, self.hidden, self.sizes = sizes.embedding, sizes.hidden, sizes
        self.pretrained = Pretrained(pretrained, width)
        self.offsets = nn.Parameter(0.3 * torch.randn(len(pretrained), width) * ~pretrained.any(1, keepdim=True))
        self.marks = nn.Linear(4 * kinds, width // 2)
        self.lengths = nn.Embedding(LENGTHS, width)
        self.compose = nn.Linear(kinds + 3 * width, width)
        self.dropout = Dropout(sizes.dropout)
        reads = width + width // 2
        self.word_vectors: nn.Module = nn.Identity()
        self.spelling = Spelling(extras.letters) if extras and extras.letters else None
        self.intent = IntentHead(2 * self.hidden, extras.intents) if extras and extras.intents else None
        if extras:
            self.word_vectors = Pretrained(extras.words, width)
            self.grams = nn.Parameter(torch.zeros(extras.grams, GRAM_WIDTH))
            reads += width + 2 * GRAM_WIDTH + FILTERS * bool(extras.letters)

        def both_ways(rows: int, gates: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(2, rows, gates * self.hidden).uniform_(-(rows**-0.5), rows**-0.5))

        def bias(gates: int) -> nn.Parameter:
            return nn.Parameter(torch.zeros(2, 1, gates * self.hidden))

        # Character gates i, f, o, candidate; word gates i, f, candidate; the link from a word to its last character.
        self.char_in, self.char_state, self.char_bias = both_ways(reads, 4), both_ways(self.hidden, 4), bias(4)
        self.word_in, self.word_state, self.word_bias = both_ways(width, 3), both_ways(self.hidden, 3), bias(3)
        self.link_in, self.link_cell, self.link_bias = both_ways(reads, 1), both_ways(self.hidden, 1), bias(1)

        # A tag's score is its own plus its parts': rare tags learn from common ones.
        self.parts: Tensor
        self.register_buffer("parts", split_labels(types), persistent=False)
        self.part_counts: list[int] = (self.parts.amax(1) + 1).tolist()
        self.emit = nn.Linear(2 * self.hidden, 4 * len(types) + 1)
        self.emit_parts = nn.ModuleList(nn.Linear(2 * self.hidden, count, bias=False) for count in self.part_counts)
        self.guess_parts = nn.Linear(2 * self.hidden, sum(self.part_counts))
        self.moves = nn.Parameter(torch.zeros(5, 5))

    def embed(self, chars: Tensor) -> Tensor:
        embedded: Tensor = self.pretrained(chars) + self._trained(chars, self.offsets)
        return embedded  # (characters, width)

    def _trained(self, rows: Tensor, table: Tensor) -> Tensor:
        if self.training and self.sizes.forget:
            rows = rows.masked_fill(torch.rand(rows.shape, device=rows.device) < self.sizes.forget, UNKNOWN)
        return embedding(rows, table)

    def inputs(
        self,
        embedded: Tensor,
        marks: Tensor,
        bounds: Tensor,
        kinds: Tensor,
        features: Tensor | None = None,
        rows: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Character and word vectors. A word is built from its kinds, length and characters, so it may be any word."""
        first, last = bounds[:, 0], bounds[:, 1]
        running = embedded.cumsum(0)
        opening, closing = embedded.index_select(0, first), embedded.index_select(0, last)
        mean = (running.index_select(0, last) - running.index_select(0, first) + opening) / (last - first + 1)[:, None]
        words = self.compose(torch.cat([kinds, opening, closing, mean], 1))  # (words, width)
        words = words + self.lengths((last - first).clamp(max=LENGTHS - 1))
        chars = [embedded]
        if features is not None:
            words = words + self.word_vectors(rows)
            grams = self._trained(features[:, GRAMS], self.grams)  # (characters, 3, width)
            chars += [self.word_vectors(features[:, WITHIN]), grams[:, 0] + grams[:, 2], grams[:, 1]]
            chars += [self.spelling(features[:, LETTERS])] if self.spelling else []
        return torch.cat([self.dropout(torch.cat(chars, 1)), self.marks(marks)], 1), self.dropout(words)

    def emissions(self, states: Tensor) -> Tensor:
        weight = self.emit.weight
        for layer, part in zip(self.emit_parts, self.parts, strict=True):
            weight = weight + embedding(part, layer.get_parameter("weight")) * self.sizes.shared
        return linear(states, weight, self.emit.bias)

    def encode(self, lattices: Sequence[Lattice]) -> tuple[Tensor, Tensor | None]:
        """States (batch, longest, 2 hidden), and the intents' scores."""
        device = self.moves.device
        lengths = np.array([len(lattice.chars) for lattice in lattices])
        starts = lengths.cumsum() - lengths
        bounds = np.concatenate([each.bounds + start for each, start in zip(lattices, starts, strict=True)])

        def joined(name: str) -> Tensor:
            return torch.from_numpy(np.concatenate([getattr(each, name) for each in lattices])).to(device)

        extras = [] if lattices[0].features is None else [joined("features"), joined("rows")]
        embedded, plan = self.embed(joined("chars")), Plan(lengths, bounds, device)
        edges = torch.from_numpy(bounds).to(device)
        chars, words = self.inputs(embedded, joined("marks"), edges, joined("kinds"), *extras)
        gates = (
            rows_of(chars, plan.chars).bmm(self.char_in).add_(self.char_bias),
            rows_of(words, plan.words).bmm(self.word_in).add_(self.word_bias),
            rows_of(chars, plan.closers).bmm(self.link_in).add_(self.link_bias),
        )
        hidden = Recurrence.apply(plan, *gates, self.char_state, self.word_state, self.link_cell)
        steps = np.arange(lengths.max())
        padded = torch.from_numpy(starts[:, None] + np.minimum(steps, lengths[:, None] - 1)).to(device)
        states = self.dropout(rows_of(hidden, plan.rows.T[padded]).flatten(2))
        if not self.intent:
            return states, None
        read: tuple[Tensor, Tensor] = self.intent(states, torch.from_numpy(steps < lengths[:, None]).to(device))
        return read

    def forward(self, lattices: Sequence[Lattice]) -> Tensor:
        """Emissions, (batch, longest, tags)."""
        return self.emissions(self.encode(lattices)[0])

    def loss(self, lattices: Sequence[Lattice], tags: Sequence[Sequence[int]], intents: Sequence[int] = ()) -> Tensor:
        states, scores = self.encode(lattices)
        emissions = self.emissions(states)
        padded = np.full(emissions.shape[:2], -1)
        for row, some in zip(padded, tags, strict=True):
            row[: len(some)] = some
        wanted = torch.from_numpy(padded).to(emissions.device)
        total = crf_loss(emissions, wanted, self.transitions())
        if self.sizes.split:
            guesses = self.guess_parts(states).flatten(0, 1).split(self.part_counts, 1)
            parts = self.parts[:, wanted.flatten()].masked_fill(wanted.flatten() < 0, -100)
            for guess, part in zip(guesses, parts, strict=True):
                total = total + self.sizes.split * cross_entropy(guess, part, reduction="sum")
        if scores is not None:
            right = torch.tensor(intents, device=scores.device)
            total = total + INTENT_WEIGHT * cross_entropy(scores, right, reduction="sum", label_smoothing=0.02)
        return total / len(lattices)

    def transitions(self) -> Tensor:
        """`moves` spread over all tags, with what BIOES forbids."""
        part, type_ = self.parts[:2]
        is_open, continues = (part == BEGIN) | (part == INSIDE), (part == INSIDE) | (part == END)
        allowed = torch.where(is_open[:, None], continues & (type_[:, None] == type_), ~continues)
        return torch.where(allowed, self.moves.index_select(0, part).index_select(1, part), FORBIDDEN)


def split_labels(types: Sequence[str]) -> Tensor:
    """(parts, tags): each tag's position and type, and both halves of a type such as fromloc.city_name."""
    names = [[*types]]
    if any("." in type_ for type_ in types):
        names += [[type_.rpartition(".")[half] for type_ in types] for half in (0, 2)]
    rows = [[part for part in range(4) for _ in types] + [4]]
    for some in names:
        distinct = list(dict.fromkeys(some))
        rows.append([distinct.index(name) for name in some] * 4 + [len(distinct)])
    return torch.tensor(rows)


class Scanned(nn.Module):
    """The network as it is exported: one sentence of any length, and no Python loop. It takes the network over."""

    def __init__(self, network: LatticeLstmCrf) -> None:
        super().__init__()
        self.network = network
        self.table = nn.Parameter(network.embed(torch.arange(len(network.offsets))).detach())
        if isinstance(words := network.word_vectors, Pretrained):
            network.word_vectors = nn.Embedding.from_pretrained(words(torch.arange(len(words.vectors))).detach())

    def char_cell(self, gates: Tensor, hidden: Tensor, cell: Tensor, arriving: Tensor) -> tuple[Tensor, Tensor]:
        gates = gates + hidden @ self.network.char_state  # (2, 1, 4 hidden)
        sigmoids, candidate = gates.split([3 * self.network.hidden, self.network.hidden], -1)
        enter, forget, output = sigmoids.sigmoid().chunk(3, -1)
        candidate = candidate.tanh()
        weighted, weights = arriving.chunk(2, -1)
        own = enter.exp()
        # c = sum(alpha_w c_w) + alpha c~, with alpha a softmax over the link gates and i; with no word, a plain LSTM.
        plain = forget * cell + enter * candidate
        cell = plain + weights.sign() * ((weighted + own * candidate) / (weights + own) - plain)
        return output * cell.tanh(), cell

    def word_cell(self, gates: Tensor, link: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
        """What words send to their last character: (2, words, 2 hidden)."""
        enter, forget, candidate = (gates + hidden @ self.network.word_state).chunk(3, -1)
        word = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
        weight = (link + word @ self.network.link_cell).sigmoid().exp()
        return torch.cat([weight * word, weight], -1)

    def forward(
        self,
        chars: Tensor,
        marks: Tensor,
        bounds: Tensor,
        kinds: Tensor,
        slots: Tensor,
        features: Tensor | None = None,
        rows: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """Emissions (length, tags), then the intents' probabilities if there are any."""
        network = self.network
        read, words = network.inputs(self.table[chars], marks, bounds, kinds, features, rows)
        char_gates = read @ network.char_in + network.char_bias
        char_gates = torch.stack([char_gates[0], char_gates[1].flip(0)], 1)[:, :, None]  # (length, 2, 1, 4 hidden)
        links = read[bounds.T.flip(0)] @ network.link_in + network.link_bias  # a word closes at its far end
        word_gates, links = (  # (length, 2, slots, ·)
            torch.stack([embedding(slots[:, way], each[way]) for way in range(2)], 1)
            for each in (words @ network.word_in + network.word_bias, links)
        )
        spans = bounds[:, 1] - bounds[:, 0]
        longest = spans.max().clamp(min=2).item()
        torch._check(longest >= 2)
        delays = torch.arange(1, longest + 1)
        routes = (spans[slots][:, :, None] == delays[:, None]).float()  # (length, 2, delay, slots): where a word ends

        def step(carry: tuple[Tensor, ...], inputs: tuple[Tensor, ...]) -> tuple[tuple[Tensor, ...], Tensor]:
            hidden, cell, waiting = carry
            hidden, cell = self.char_cell(inputs[0], hidden, cell, waiting[:, :1])
            sent = self.word_cell(inputs[1], inputs[2], hidden, cell)
            return (hidden, cell, pad(waiting, (0, 0, -1, 1)) + inputs[3] @ sent), hidden.clone()

        zeros = (torch.zeros(2, 1, network.hidden), torch.zeros(2, 1, network.hidden))
        start = (*zeros, torch.zeros(2, delays.shape[0], 2 * network.hidden))
        _, states = scan(step, start, (char_gates, word_gates, links, routes))  # (length, 2, 1, hidden)
        states = torch.cat([states[:, 0, 0], states[:, 1, 0].flip(0)], 1)
        if not network.intent:
            return (network.emissions(states),)
        states, scores = network.intent(states[None], chars[None] >= 0)
        return network.emissions(states[0]), scores[0].softmax(0)
