"""The Lattice LSTM's recurrence over a whole batch, in both directions, with its gradient written out.

Characters are packed step by step with no padding, and a word is computed at the step that closes it. Every local
derivative is taken for the whole batch at once, so the backward loop is a dozen linear operations a step.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from geoqa.core.models import Ints


class Plan:
    """Where each character and word of a batch lies in the packed arrays, which are (direction, rows, ·)."""

    def __init__(self, lengths: Ints, bounds: Ints, device: torch.device) -> None:
        """`bounds` is (words, 2): first and last character, counted through the batch."""
        total, longest = int(lengths.sum()), int(lengths.max())
        owner = np.repeat(np.arange(len(lengths)), lengths)
        forwards = np.arange(total) - (lengths.cumsum() - lengths)[owner]
        steps = np.stack([forwards, lengths[owner] - 1 - forwards])  # (2, characters)
        active = np.bincount(forwards)
        rank = np.argsort(-lengths, kind="stable").argsort()  # longest first, so a step's rows prefix the last's
        places = (active.cumsum() - active)[steps] + rank[owner]
        size = total + 1
        rows = places + np.array([[0], [size]])  # with the directions flattened

        opening, closing = bounds.T, bounds.T[::-1]  # (2, words)
        closes = np.take_along_axis(steps, closing, 1)
        counts = np.stack([np.bincount(each, minlength=longest) for each in closes])
        widths = counts.max(0)  # a step has as many slots for either direction
        words = np.zeros((2, int(widths.sum())), np.int64)
        sources, targets = np.zeros_like(words), np.full_like(words, total)  # empty slots write to a spare row
        closers = np.zeros_like(words)
        for way in range(2):
            by_step = closes[way].argsort(kind="stable")
            shifts = widths.cumsum() - widths - counts[way].cumsum() + counts[way]
            slots = np.arange(len(bounds)) + shifts[closes[way, by_step]]
            words[way, slots] = by_step
            sources[way, slots] = rows[way, opening[way, by_step]]
            targets[way, slots] = rows[way, closing[way, by_step]]
            closers[way, slots] = closing[way, by_step]

        def tensor(array: np.typing.NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(device)

        self.active: list[int] = active.tolist()
        self.widths: list[int] = widths.tolist()
        self.total = total  # the row after these is spare
        self.rows, self.chars = tensor(rows), tensor(np.pad(places.argsort(1), ((0, 0), (0, 1))))
        self.words, self.sources, self.targets, self.closers = map(tensor, (words, sources, targets, closers))
        previous = np.full(size, total)  # a spare row, of zeros, comes before the first step
        previous[active[0] : total] = np.arange(active[0], total) - np.repeat(active[:-1], active[1:])
        self.previous = tensor(np.stack([previous, previous + size]))
        self.reached = tensor(np.bincount(targets.ravel(), minlength=2 * size).reshape(2, size, 1) > 0)
        in_steps = np.tile(np.repeat(np.arange(longest), widths), 2).argsort(kind="stable")
        self.step_sources, self.step_targets = (
            tensor(each.ravel()[in_steps]).split_with_sizes((2 * widths).tolist()) for each in (sources, targets)
        )

    def by_char_step(self, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
        return list(zip(*(each[:, : self.total].split_with_sizes(self.active, 1) for each in tensors), strict=True))

    def by_word_step(self, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
        return list(zip(*(each.split_with_sizes(self.widths, 1) for each in tensors), strict=True))


def rows_of(table: Tensor, index: Tensor) -> Tensor:
    """Rows of a tensor whose leading dimensions are flattened."""
    return table.reshape(-1, table.shape[-1]).index_select(0, index.flatten()).view(*index.shape, table.shape[-1])


class Recurrence(torch.autograd.Function):
    """Hidden states (2, characters, hidden), from the part of each gate that needs no state, and the state weights.

    Character gates are i, f, o and the candidate; word gates are i, f and the candidate (equations 11 to 16). The three
    gate arguments are overwritten with their activations, and the gradient can be taken once.
    """

    @staticmethod
    def forward(
        ctx: Any,
        plan: Plan,
        char_gates: Tensor,
        word_gates: Tensor,
        links: Tensor,
        char_state: Tensor,
        word_state: Tensor,
        link_cell: Tensor,
    ) -> Tensor:
        total, size = char_gates.shape[1], link_cell.shape[1]
        states = char_gates.new_zeros(2, total, 2 * size)  # h and c
        sums = char_gates.new_zeros(2 * total, 2 * size)  # numerator and denominator of the softmax over words
        sums[plan.total] = 1  # what empty slots divide by
        flat, made = states.view(-1, 2 * size), torch.zeros_like(links)
        chars = plan.by_char_step(
            char_gates,
            char_gates[..., : 3 * size],
            *char_gates.chunk(4, 2),
            *states.chunk(2, 2),
            *sums.view_as(states).chunk(2, 2),
            plan.reached.to(states.dtype),
        )
        words = plan.by_word_step(word_gates, word_gates[..., : 2 * size], *word_gates.chunk(3, 2), links, made)
        hidden, cell = states.new_zeros(2, 2, plan.active[0], size)
        for step, active in enumerate(plan.active):
            if plan.widths[step]:
                gates, sigmoids, enter, forget, candidate, link, word = words[step]
                start = flat.index_select(0, plan.step_sources[step]).view(2, -1, 2 * size).chunk(2, 2)
                gates.add_(start[0].bmm(word_state))
                sigmoids.sigmoid_()
                torch.addcmul(forget * start[1], enter, candidate.tanh_(), out=word)
                weight = link.add_(word.bmm(link_cell)).sigmoid_().exp()
                sums.index_add_(0, plan.step_targets[step], torch.cat([weight * word, weight], 2).view(-1, 2 * size))
            if active < hidden.shape[1]:
                hidden, cell = hidden[:, :active], cell[:, :active]
            gates, sigmoids, enter, forget, output, candidate, new_hidden, new_cell, above, below, reached = chars[step]
            gates.add_(hidden.bmm(char_state))
            sigmoids.sigmoid_()
            plain, own = (forget * cell).addcmul_(enter, candidate.tanh_()), enter.exp()
            cell = torch.lerp(plain, above.addcmul(own, candidate).div_(below.add_(own)), reached, out=new_cell)
            hidden = torch.mul(output, cell.tanh(), out=new_hidden)
        ctx.plan = plan
        ctx.save_for_backward(char_gates, word_gates, links, char_state, word_state, link_cell, states, sums, made)
        return states[..., :size].contiguous()

    @staticmethod
    def backward(ctx: Any, wanted: Tensor) -> tuple[Tensor | None, ...]:
        plan: Plan = ctx.plan
        char_gates, word_gates, links, char_state, word_state, link_cell, states, sums, made = ctx.saved_tensors
        total, size = states.shape[1], link_cell.shape[1]
        sigmoid, tanh = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward  # (gradient, output)
        cells, reached = states[..., size:], plan.reached.to(states.dtype)
        before = rows_of(states, plan.previous)

        # dc/d(gate) for i, f and the candidate, and dh/d(gate) for o. The loop scales them into gradients in place.
        enter, forget, output, candidate = char_gates.chunk(4, 2)
        share, squashed = enter.exp().div_(sums.view_as(states)[..., size:]), cells.tanh()
        kept, to_cell = forget * (1 - reached), tanh(output, squashed)
        slopes = (
            sigmoid(candidate.lerp((candidate - cells).mul_(share), reached), enter),
            sigmoid(before[..., size:] * (1 - reached), forget),
            sigmoid(squashed, output),
            tanh(enter.lerp(share, reached), candidate),
        )
        d_chars = torch.cat(slopes, 2)

        start = rows_of(states, plan.sources)
        alpha = links.exp().div_(rows_of(sums[:, size:], plan.targets))
        d_links = sigmoid((made - rows_of(cells, plan.targets)).mul_(alpha), links)
        enter, forget, candidate = word_gates.chunk(3, 2)
        d_words = torch.cat([sigmoid(candidate, enter), sigmoid(start[..., size:], forget), tanh(enter, candidate)], 2)

        d_chars[:, plan.total] = 0
        flat = states.new_zeros(2 * total, 2 * size)
        d_hidden, d_cells = flat.view_as(states).chunk(2, 2)
        d_hidden.copy_(wanted)
        chars = plan.by_char_step(d_hidden, d_cells, d_chars, to_cell, kept)
        words = plan.by_word_step(d_words, d_links, alpha, forget)
        char_back, word_back, link_back = (each.mT.contiguous() for each in (char_state, word_state, link_cell))
        flat_cells = flat[:, size:]
        for step in reversed(range(len(plan.active))):
            d_h, d_c, gates, slope, carried = chars[step]
            d_c.addcmul_(d_h, slope)
            gates.mul_(torch.cat([d_c, d_c, d_h, d_c], 2))
            if step:
                earlier_h, earlier_c = chars[step - 1][:2]
                if (active := plan.active[step]) < plan.active[step - 1]:
                    earlier_h, earlier_c = earlier_h[:, :active], earlier_c[:, :active]
                earlier_h.add_(gates.bmm(char_back))
                earlier_c.addcmul_(d_c, carried)
            if plan.widths[step]:
                gates, link, weight, carried = words[step]
                arriving = flat_cells.index_select(0, plan.step_targets[step]).view(2, -1, size)
                d_word = link.mul_(arriving).bmm(link_back).addcmul_(arriving, weight)
                gates.mul_(torch.cat([d_word] * 3, 2))
                sent = torch.cat([gates.bmm(word_back), d_word * carried], 2)
                flat.index_add_(0, plan.step_sources[step], sent.view(-1, 2 * size))
        weights = before[..., :size].mT @ d_chars, start[..., :size].mT @ d_words, made.mT @ d_links
        return None, d_chars, d_words, d_links, *weights
