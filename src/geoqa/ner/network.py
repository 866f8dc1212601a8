"""The character Lattice-LSTM-CRF (Zhang and Yang 2018), in both directions at once.

A word's cell is made at its first character, and adds to two sums, a numerator and a denominator, that wait at its
last. Training packs the real words of a batch; the exported form scans one sentence with dense word slots. Both step
through the same two cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan
from torch.func import functional_call
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from geoqa.ner.lattice import BEGIN, END, INSIDE, Lattice

LENGTHS = 12  # longer words share one length embedding
FORBIDDEN = -40.0  # as good as impossible; far lower, and exp() takes its slow path


@dataclass(frozen=True)
class Sizes:
    embedding: int = 64
    hidden: int = 72
    dropout: float = 0.25


class LatticeLstmCrf(nn.Module):
    def __init__(self, pretrained: Tensor, kinds: int, types: int, sizes: Sizes) -> None:
        """`pretrained` is (alphabet, any width). It is projected, so that characters never trained on move too."""
        super().__init__()
        width, self.hidden, self.types = sizes.embedding, sizes.hidden, types
        self.pretrained: Tensor
        self.register_buffer("pretrained", pretrained * pretrained.shape[1] ** 0.5, persistent=False)
        self.project = nn.Linear(pretrained.shape[1], width, bias=False)
        self.offsets = nn.Parameter(torch.zeros(len(pretrained), width))
        self.marks = nn.Linear(4 * kinds, width // 2)
        self.lengths = nn.Embedding(LENGTHS, width)
        self.compose = nn.Linear(kinds + 3 * width, width)
        self.dropout = nn.Dropout(sizes.dropout)

        def both_ways(rows: int, gates: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(2, rows, gates * self.hidden).uniform_(-(rows**-0.5), rows**-0.5))

        # Character gates i, f, o, candidate; word gates i, f, candidate; the link gate from a word to its last character.
        self.char_in, self.char_bias = (
            both_ways(width + width // 2, 4),
            nn.Parameter(torch.zeros(2, 1, 4 * self.hidden)),
        )
        self.word_in, self.word_bias = both_ways(width, 3), nn.Parameter(torch.zeros(2, 1, 3 * self.hidden))
        self.link_in, self.link_bias = both_ways(width + width // 2, 1), nn.Parameter(torch.zeros(2, 1, self.hidden))
        self.char_state, self.word_state = both_ways(self.hidden, 4), both_ways(self.hidden, 3)
        self.link_cell = both_ways(self.hidden, 1)

        # A tag's score is its own, plus its position part's, plus its type's: rare types learn from common ones.
        self.emit = nn.Linear(2 * self.hidden, 4 * types + 1)
        self.emit_part = nn.Linear(2 * self.hidden, 5, bias=False)
        self.emit_type = nn.Linear(2 * self.hidden, types + 1, bias=False)
        self.moves = nn.Parameter(torch.zeros(5, 5))
        self.crf = CRF(4 * types + 1, batch_first=True).requires_grad_(False)  # its scores come from `moves`
        tags = torch.arange(4 * types + 1)
        self.part: Tensor
        self.type_: Tensor
        self.register_buffer("part", tags // types, persistent=False)
        self.register_buffer("type_", torch.where(tags < 4 * types, tags % types, types), persistent=False)

    def table(self) -> Tensor:
        table: Tensor = self.project(self.pretrained) + self.offsets
        return table  # (alphabet, width)

    def inputs(self, embedded: Tensor, marks: Tensor, bounds: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
        """Character and word vectors. A word is built from its kinds, length and characters, so it may be any word."""
        first, last = bounds[:, 0], bounds[:, 1]
        running = embedded.cumsum(0)
        mean = (running[last] - running[first] + embedded[first]) / (last - first + 1)[:, None]  # (words, width)
        words = self.compose(torch.cat([kinds, embedded[first], embedded[last], mean], 1))
        words = words + self.lengths((last - first).clamp(max=LENGTHS - 1))
        return torch.cat([self.dropout(embedded), self.marks(marks)], 1), self.dropout(words)

    def gate_inputs(self, chars: Tensor, words: Tensor, bounds: Tensor) -> tuple[Tensor, Tensor]:
        """The part of every gate that needs no state: (2, characters, 4 hidden) and (2, words, 4 hidden)."""
        links = chars[bounds.T.flip(0)] @ self.link_in + self.link_bias  # a word closes at its far end
        return chars @ self.char_in + self.char_bias, torch.cat([words @ self.word_in + self.word_bias, links], 2)

    def char_cell(self, gates: Tensor, hidden: Tensor, cell: Tensor, arriving: Tensor) -> tuple[Tensor, Tensor]:
        gates = gates + hidden @ self.char_state  # (2, batch, 4 hidden)
        sigmoids, candidate = gates.split([3 * self.hidden, self.hidden], -1)
        enter, forget, output = sigmoids.sigmoid().chunk(3, -1)
        candidate = candidate.tanh()
        weighted, weights = arriving.chunk(2, -1)
        own = enter.exp()
        # c = sum(alpha_w c_w) + alpha c~, with alpha a softmax over the link gates and i; with no word, a plain LSTM.
        cell = torch.where(
            weights > 0, (weighted + own * candidate) / (weights + own), forget * cell + enter * candidate
        )
        return output * cell.tanh(), cell

    def word_cell(self, gates: Tensor, state: Tensor, cell: Tensor) -> Tensor:
        """What words send to their last character: (2, words, 2 hidden). `state` is the hidden state, multiplied."""
        gates, link = gates.split([3 * self.hidden, self.hidden], -1)
        enter, forget, candidate = (gates + state).chunk(3, -1)
        word = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
        weight = (link + word @ self.link_cell).sigmoid().exp()
        return torch.cat([weight * word, weight], -1)

    def emissions(self, states: Tensor) -> Tensor:
        weight = self.emit.weight + self.emit_part.weight[self.part] + self.emit_type.weight[self.type_]
        return nn.functional.linear(self.dropout(states), weight, self.emit.bias)

    def forward(self, lattices: Sequence[Lattice]) -> Tensor:
        """Emissions, (batch, longest, tags)."""
        device, batch = self.moves.device, len(lattices)
        lengths = np.array([len(lattice.chars) for lattice in lattices])
        starts, longest = lengths.cumsum() - lengths, int(lengths.max())
        owner = np.repeat(np.arange(batch), [len(lattice.bounds) for lattice in lattices])  # (words,)
        local = np.concatenate([lattice.bounds for lattice in lattices])

        def tensor(*arrays: np.typing.NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        ids, bounds = tensor(*[lattice.chars for lattice in lattices]), tensor(local + starts[owner, None])
        embedded = self.project(self.pretrained[ids]) + nn.functional.embedding(ids, self.offsets)
        marks, kinds = tensor(*[each.marks for each in lattices]), tensor(*[each.kinds for each in lattices])
        char_gates, word_gates = self.gate_inputs(*self.inputs(embedded, marks, bounds, kinds), bounds)

        steps = np.minimum(np.arange(longest)[:, None], lengths - 1)  # (longest, batch); padding repeats the last
        mirrored = lengths - 1 - steps
        order = tensor(np.stack([starts + steps, starts + mirrored + lengths.sum()], 1))  # (longest, 2, batch)
        plan = _WordPlan(local, owner, lengths)
        by_step = _rows(word_gates, tensor(plan.words)).split(plan.slots)
        rows, sources = tensor(plan.rows).split(plan.slots), tensor(plan.sources).split(plan.counts)
        targets = tensor(plan.targets).split(plan.counts)

        hidden = cell = char_gates.new_zeros(2, batch, self.hidden)
        nothing = char_gates.new_zeros(2 * batch, 2 * self.hidden)
        waiting: list[list[tuple[Tensor, Tensor]]] = [[] for _ in range(longest)]
        states = []
        for step, gates in enumerate(_rows(char_gates, order)):
            arriving = nothing
            if waiting[step]:
                places, sent = zip(*waiting[step], strict=True)
                arriving = nothing.index_add(0, torch.cat(places), torch.cat(sent))
            hidden, cell = self.char_cell(gates, hidden, cell, arriving.view(2, batch, -1))
            states.append(hidden)
            if plan.counts[step]:
                at = rows[step].view(2, -1)
                gates = by_step[step].view(2, at.shape[1], -1)
                made = _rows(self.word_cell(gates, _rows(hidden, at) @ self.word_state, _rows(cell, at)), sources[step])
                closings, sizes = plan.closings[step]
                for closing, *pair in zip(closings, targets[step].split(sizes), made.split(sizes), strict=True):
                    waiting[closing].append((pair[0], pair[1]))
        forwards, backwards = torch.stack(states).unbind(1)  # each (longest, batch, hidden)
        backwards = _rows(backwards, tensor(mirrored * batch + np.arange(batch)))
        return self.emissions(torch.cat([forwards, backwards], 2).transpose(0, 1))

    def loss(self, lattices: Sequence[Lattice], tags: Sequence[Sequence[int]]) -> Tensor:
        emissions = self(lattices)
        padded = pad_sequence([torch.tensor(row) for row in tags], batch_first=True, padding_value=-1)
        padded = padded.to(emissions.device)
        arguments = (emissions, padded.clamp(min=0), padded >= 0)
        likelihood: Tensor = functional_call(self.crf, self.crf_scores(), arguments, {"reduction": "mean"})
        return -likelihood

    def crf_scores(self) -> dict[str, Tensor]:
        """`moves` spread over all tags, with what BIOES forbids."""
        is_open = (self.part == BEGIN) | (self.part == INSIDE)
        continues = (self.part == INSIDE) | (self.part == END)
        allowed = torch.where(is_open[:, None], continues & (self.type_[:, None] == self.type_), ~continues)
        moves = torch.where(allowed, self.moves[self.part][:, self.part], FORBIDDEN)
        return {"transitions": moves, "start_transitions": moves[-1], "end_transitions": moves[:, -1]}


def _rows(table: Tensor, index: Tensor) -> Tensor:
    """Rows of a tensor whose leading dimensions are flattened."""
    return table.reshape(-1, table.shape[-1]).index_select(0, index.flatten()).view(*index.shape, table.shape[-1])


class _WordPlan:
    """A batch's words, sorted by the step that opens them. Each step has as many slots for either direction."""

    def __init__(
        self,
        bounds: np.typing.NDArray[np.int64],
        owner: np.typing.NDArray[np.int64],
        lengths: np.typing.NDArray[np.int64],
    ) -> None:
        opens, closes = np.concatenate([bounds, lengths[owner, None] - 1 - bounds[:, ::-1]]).T
        direction = np.repeat([0, 1], len(bounds))
        row = np.tile(owner, 2) + direction * len(lengths)
        self.slots: list[int] = []
        self.counts: list[int] = []
        self.closings: list[tuple[list[int], list[int]]] = []  # per step: the closing steps, and how many words each
        words, sources, targets = [], [], []
        for step in range(lengths.max()):
            opening = np.flatnonzero(opens == step)  # the forward ones first
            forward = int((direction[opening] == 0).sum())
            width = max(forward, len(opening) - forward)
            slot = np.arange(len(opening)) + direction[opening] * (width - forward)
            filled = np.zeros(2 * width, np.int64)
            filled[slot] = opening
            by_closing = closes[opening].argsort()
            closings, sizes = np.unique(closes[opening], return_counts=True)
            words.append(filled)
            sources.append(slot[by_closing])
            targets.append(row[opening][by_closing])
            self.slots.append(2 * width)
            self.counts.append(len(opening))
            self.closings.append((closings.tolist(), sizes.tolist()))
        self.words, self.sources, self.targets = map(np.concatenate, (words, sources, targets))
        self.rows = row[self.words]


class Scanned(nn.Module):
    """The network as it is exported: one sentence of any length, and no Python loop."""

    def __init__(self, network: LatticeLstmCrf) -> None:
        super().__init__()
        self.network = network
        self.table = nn.Parameter(network.table().detach())

    def forward(self, chars: Tensor, marks: Tensor, bounds: Tensor, kinds: Tensor, slots: Tensor) -> Tensor:
        network = self.network
        char_gates, word_gates = network.gate_inputs(*network.inputs(self.table[chars], marks, bounds, kinds), bounds)
        char_gates = torch.stack([char_gates[0], char_gates[1].flip(0)], 1)[:, :, None]  # (length, 2, 1, 4 hidden)
        word_gates = torch.stack([word_gates[0][slots[:, 0]], word_gates[1][slots[:, 1]]], 1)  # (length, 2, slots, ·)
        delays = torch.arange(1, chars.shape[0] + 1)
        # (length, 2, delay, slots): which later step each slot's word reaches
        routes = ((bounds[:, 1] - bounds[:, 0])[slots][:, :, None] == delays[:, None]).float()

        def step(carry: tuple[Tensor, ...], inputs: tuple[Tensor, ...]) -> tuple[tuple[Tensor, ...], Tensor]:
            hidden, cell, waiting = carry
            hidden, cell = network.char_cell(inputs[0], hidden, cell, waiting[:, :1])
            sent = network.word_cell(inputs[1], hidden @ network.word_state, cell)
            return (hidden, cell, pad(waiting, (0, 0, -1, 1)) + inputs[2] @ sent), hidden.clone()

        zeros = (torch.zeros(2, 1, network.hidden), torch.zeros(2, 1, network.hidden))
        start = (*zeros, torch.zeros(2, chars.shape[0], 2 * network.hidden))
        _, states = scan(step, start, (char_gates, word_gates, routes))  # (length, 2, 1, hidden)
        return network.emissions(torch.cat([states[:, 0, 0], states[:, 1, 0].flip(0)], 1))
