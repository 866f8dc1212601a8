"""The infobox model: an encoder, and a decoder with attention and copying (Bao, Zhou and Zhao 2019).

The paper's decoder writes one word a step. This one writes one entry a step, and can only copy a value, by pointing at
its first and last characters. The predicate comes from one softmax over the vocabulary and the sentence, which is the
paper's copy switch. A third pointer gives the subject.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, logsigmoid, pad, softplus

from geoqa.core.models import PADDING, UNKNOWN
from geoqa.extract.inputs import LEAD, MARKS

NEVER, _SURE = -1e4, 20.0
_OPENS = -0.6  # the log odds at which a value begins
_START, _END, _ATTEND, _COPY, _COPY_END, _SUBJECT, _SUBJECT_END = range(7)
_TYPICAL = 35  # characters in a sentence
_NEAR, _CLAUSES = 16, 3  # farther distances share one embedding


@dataclass(frozen=True)
class Sizes:
    vector: int = 160
    char: int = 32
    input: int = 160
    hidden: int = 128  # in each direction
    state: int = 96
    key: int = 48
    dropout: float = 0.2


class Encoded(NamedTuple):
    memory: Tensor  # (batch, length, 2 * hidden)
    keys: Tensor  # (batch, length, pointers, key)
    clauses: Tensor  # (batch, length): how many commas came before


class Pointer(nn.Module):
    """Scores each position for a query, knowing how many characters and clauses away from an anchor it is."""

    def __init__(self, which: int, query: int, key: int) -> None:
        super().__init__()
        self.which, self.scale = which, key**-0.5
        self.query = nn.Linear(query, key)
        self.near = nn.Linear(key, 2 * _NEAR + 1)
        self.apart = nn.Linear(key, 2 * _CLAUSES + 1)

    def forward(self, source: Encoded, query: Tensor, anchor: Tensor) -> Tensor:
        query = self.query(query)  # (batch, steps, key)
        chars = _distances(source, anchor).clamp(-_NEAR, _NEAR) + _NEAR  # (batch, steps, length)
        clauses = source.clauses[:, None] - source.clauses.gather(1, anchor)[..., None]
        scores: Tensor = query @ source.keys[:, :, self.which].transpose(1, 2) * self.scale
        scores += self.near(query).gather(2, chars)
        scores += self.apart(query).gather(2, clauses.clamp(-_CLAUSES, _CLAUSES) + _CLAUSES)
        return scores


class InfoboxNetwork(nn.Module):
    def __init__(self, chars: int, predicates: int, sizes: Sizes = Sizes()) -> None:
        super().__init__()
        self.sizes, wide, state = sizes, 2 * sizes.hidden, sizes.state
        self.chars = nn.Embedding(chars, sizes.char, PADDING)
        nn.init.normal_(self.chars.weight[PADDING + 1 :], std=0.3)
        self.inputs = nn.Linear(sizes.char + 2 * sizes.vector + MARKS, sizes.input)
        self.lower = nn.LSTM(sizes.input, sizes.hidden, batch_first=True, bidirectional=True)
        self.upper = nn.LSTM(wide, sizes.hidden, batch_first=True, bidirectional=True)
        self.norm = nn.LayerNorm(wide)
        self.keys = nn.Linear(wide, 7 * sizes.key)
        self.begin = nn.Linear(wide, state)
        self.feed = nn.Linear(2 * wide, state)
        self.fed_words = nn.Embedding(predicates + 1, state)  # row 0 stands for a copied predicate
        nn.init.normal_(self.fed_words.weight, std=0.1)
        self.cell = nn.GRUCell(state, state)
        self.value = nn.Linear(state + 2 * wide, sizes.hidden)
        self.mix = nn.Linear(sizes.hidden + wide, sizes.hidden)
        self.words = nn.Linear(sizes.hidden, predicates)
        queries = (state, state + wide, sizes.hidden, sizes.hidden, wide, sizes.hidden, wide)
        self.pointers = nn.ModuleList(Pointer(which, size, sizes.key) for which, size in enumerate(queries))

    def encode(self, chars: Tensor, vectors: Tensor, marks: Tensor, clauses: Tensor) -> tuple[Encoded, Tensor]:
        """Also the decoder's first state."""
        vectors = vectors * self.sizes.vector**0.5 / 2  # (batch, length, 2, vector): the character's and its word's
        if self.training:  # names and values are often made of characters that were never trained on
            chars = chars.masked_fill((torch.rand_like(marks[..., 0]) < 0.1) & (chars != PADDING), UNKNOWN)
            vectors = vectors * dropout(torch.ones_like(vectors[..., :1]), 0.1)
        inputs = self.inputs(torch.cat([self.chars(chars), vectors.flatten(2), marks], -1)) * marks[..., :1]
        lower = self._dropped(self.lower(self._dropped(inputs))[0])  # (batch, length, 2 * hidden)
        memory = self._dropped(self.norm(self.upper(lower)[0] + lower))
        keys = self.keys(memory).unflatten(2, (7, self.sizes.key))
        return Encoded(memory, keys, clauses), self.begin(memory[:, LEAD - 1]).tanh()

    def starts(self, source: Encoded, state: Tensor, after: Tensor, length: Tensor) -> Tensor:
        """The log odds that the next value begins at each position, given that it has not begun before."""
        odds: Tensor = self.pointers[_START](source, state, after) - 2
        return odds.masked_fill((_distances(source, after) <= 0) | _beyond(source, length), NEVER)

    def ends(self, which: int, source: Encoded, start: Tensor, length: Tensor, *more: Tensor) -> Tensor:
        """The log probability that a span ends at each position."""
        odds: Tensor = self.pointers[which](source, torch.cat([*more, _at(source, start)], -1), start)
        odds = odds.masked_fill(_beyond(source, length - 1), _SURE).masked_fill(_distances(source, start) < 0, NEVER)
        return _first_success(odds)

    def choices(
        self, source: Encoded, state: Tensor, start: Tensor, end: Tensor, length: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits of the predicate, over the vocabulary and then the positions, and of the subject's position."""
        places, beyond = _distances(source, torch.zeros_like(start)), _beyond(source, length)
        value = gelu(self.value(torch.cat([state, _at(source, start), _at(source, end)], -1)))  # (batch, steps, hidden)
        attention = self.pointers[_ATTEND](source, value, start).masked_fill(beyond, NEVER).softmax(-1)
        mixed = value + gelu(self.mix(torch.cat([value, attention @ source.memory], -1)))
        copies = self.pointers[_COPY](source, mixed, start).masked_fill(beyond | (places < LEAD), NEVER)
        # The separator before the sentence stands for the current topic.
        subjects = self.pointers[_SUBJECT](source, mixed, start).masked_fill(beyond | (places < LEAD - 1), NEVER)
        return torch.cat([self.words(mixed), copies], -1), subjects

    def fed(self, source: Encoded, end: Tensor, word: Tensor, copy_end: Tensor) -> Tensor:
        """An entry, as the next step's input."""
        copied = word >= self.words.out_features
        entry = torch.cat([_at(source, end), _at(source, copy_end) * copied[..., None]], -1)
        fed: Tensor = self.feed(entry) + self.fed_words((word + 1).masked_fill(copied, 0))
        return fed

    def loss(self, inputs: dict[str, Tensor], entries: Tensor, counts: Tensor) -> Tensor:
        """`entries` is (batch, steps, 7), as `Step` chooses them, with at least one step of padding."""
        source, state = self.encode(**inputs)
        source = Encoded(source.memory.float(), source.keys.float(), source.clauses)
        with torch.autocast(entries.device.type, enabled=False):  # its shapes vary too much for bfloat16 to pay
            return self._decoding_loss(source, state.float(), inputs["marks"][..., 0].sum(1).long(), entries, counts)

    def _decoding_loss(self, source: Encoded, state: Tensor, length: Tensor, entries: Tensor, counts: Tensor) -> Tensor:
        start, end, word, copy, copy_end, subject, subject_end = entries.unbind(-1)  # (batch, steps)
        steps = torch.arange(entries.shape[1], device=entries.device)
        real, copied = steps < counts[:, None], word >= self.words.out_features
        unrolled = []
        for fed in pad(self.fed(source, end, word, copy_end), (0, 0, 1, -1)).unbind(1):
            unrolled.append(state := self.cell(fed, state))
        states = torch.stack(unrolled, 1)  # (batch, steps, state)

        odds = self.starts(source, states, pad(end, (1, -1), value=LEAD - 1), length)
        begins = _first_success(odds).gather(2, start[..., None])[..., 0]
        # Masks multiply: indexing by one would make a GPU stop to report the size of the result.
        costs = -begins * real - logsigmoid(-odds).sum(-1) * (steps == counts[:, None])  # (batch, steps)
        predicates, subjects = self.choices(source, states, start, end, length)
        for scores, chosen, counted in (
            (predicates.log_softmax(-1), word + copy * copied, real),
            (subjects.log_softmax(-1), subject, real),
            (self.ends(_END, source, start, length, states), end, real),
            (self.ends(_COPY_END, source, copy, length), copy_end, real & copied),
            (self.ends(_SUBJECT_END, source, subject, length), subject_end, real & (subject >= LEAD)),
        ):
            costs = costs - scores.gather(2, chosen[..., None])[..., 0] * counted
        return costs.sum() / length.sum() * _TYPICAL

    def _dropped(self, states: Tensor) -> Tensor:
        """One mask for a whole sentence, which is also far cheaper to draw."""
        return states * dropout(torch.ones_like(states[:, :1]), self.sizes.dropout) if self.training else states


class Encoder(nn.Module):
    """What is exported to run once a sentence."""

    def __init__(self, network: InfoboxNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, chars: Tensor, vectors: Tensor, marks: Tensor, clauses: Tensor) -> tuple[Tensor, ...]:
        source, state = self.network.encode(chars, vectors, marks, clauses)
        return source.memory, source.keys, clauses + 0, state, state * 0


class Step(nn.Module):
    """What is exported to run once an entry: greedy decoding of one sentence."""

    def __init__(self, network: InfoboxNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, memory: Tensor, keys: Tensor, clauses: Tensor, state: Tensor, fed: Tensor, after: Tensor, length: Tensor
    ) -> tuple[Tensor, ...]:
        network, source = self.network, Encoded(memory, keys, clauses)
        state = network.cell(fed, state)
        odds = network.starts(source, state[:, None], after, length)  # (1, 1, length)
        found, start = (odds > _OPENS).float().max(-1)  # (1, 1)
        sure = logsigmoid(odds.gather(2, start[..., None])[..., 0])
        end_sure, end = network.ends(_END, source, start, length, state[:, None]).max(-1)
        predicates, subjects = network.choices(source, state[:, None], start, end, length)
        word_sure, word = predicates.log_softmax(-1).max(-1)
        subject_sure, subject = subjects.log_softmax(-1).max(-1)
        copy = (word - network.words.out_features).clamp(min=0)
        copy_sure, copy_end = network.ends(_COPY_END, source, copy, length).max(-1)
        name_sure, subject_end = network.ends(_SUBJECT_END, source, subject, length).max(-1)
        sure = sure + end_sure + word_sure + subject_sure + copy_sure * (copy > 0) + name_sure * (subject >= LEAD)
        choices = torch.cat([found.long(), start, end, word, copy, copy_end, subject, subject_end], 1)[0]
        return state, network.fed(source, end, word, copy_end)[:, 0], choices, sure.exp()[0, 0]


def _first_success(odds: Tensor) -> Tensor:
    """Monotonic attention: p(i) = σ(odds_i) ∏_{j<i} (1 − σ(odds_j)), which holds for a sentence of any length."""
    return odds - softplus(odds).cumsum(-1)  # log σ(x) = x − softplus(x), and log (1 − σ(x)) = −softplus(x)


def _distances(source: Encoded, anchor: Tensor) -> Tensor:
    return torch.arange(source.clauses.shape[1], device=anchor.device) - anchor[..., None]  # (batch, steps, length)


def _beyond(source: Encoded, length: Tensor) -> Tensor:
    return _distances(source, length[:, None]) >= 0  # (batch, 1, length)


def _at(source: Encoded, positions: Tensor) -> Tensor:
    return source.memory.gather(1, positions[..., None].expand(-1, -1, source.memory.shape[2]))
