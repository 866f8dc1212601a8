"""The CRF's likelihood. The forward algorithm runs on scaled probabilities, so a step is one matrix product."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

FLOOR = -30.0  # below a position's best tag; it keeps every scale within float32


def crf_loss(emissions: Tensor, tags: Tensor, transitions: Tensor) -> Tensor:
    """The negative log-likelihood, summed. `tags` is (batch, length), -1 past the end; the last tag is O.

    A sentence starts and ends beside an O, so padding it with certain Os adds the same to every path.
    """
    outside = emissions.shape[2] - 1
    tags, emissions = pad(tags, (0, 1), value=-1), pad(emissions, (0, 0, 0, 1))
    present = tags >= 0
    path = pad(tags.where(present, outside), (1, 0), value=outside)
    moves = transitions.flatten().index_select(0, (path[:, :-1] * (outside + 1) + path[:, 1:]).flatten())
    gold = (emissions.gather(2, path[:, 1:, None])[..., 0] * present).sum() + moves.sum()
    partition: Tensor = _Partition.apply(emissions.transpose(0, 1), present.T[..., None], transitions)
    return partition - gold


class _Partition(torch.autograd.Function):
    """The sum of log Z over a batch. Its gradient is the marginals, which the backward algorithm gives."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, present: Tensor, transitions: Tensor) -> Tensor:
        peaks, moves = emissions.amax(2, keepdim=True), transitions.exp()
        alphas = emissions.new_zeros(len(emissions) + 1, *emissions.shape[1:])  # (1 + length, batch, tags)
        alphas[0, :, -1] = 1
        odds = (emissions - peaks).clamp_(min=FLOOR).exp_().where(present, alphas[0]).contiguous()
        scales, steps = emissions.new_empty(peaks.shape), alphas.unbind()
        for before, alpha, odd, scale in zip(steps[:-1], steps[1:], odds, scales, strict=True):
            torch.mm(before, moves, out=alpha).mul_(odd)
            alpha.div_(torch.sum(alpha, 1, keepdim=True, out=scale))
        ctx.save_for_backward(alphas, odds / scales, moves, present)
        return (scales.log() + peaks * present).sum()

    @staticmethod
    def backward(ctx: Any, wanted: Tensor) -> tuple[Tensor, None, Tensor]:
        alphas, odds, moves, present = ctx.saved_tensors
        betas, back = torch.ones_like(odds), moves.T.contiguous()
        steps = betas.unbind()
        for before, beta, odd in reversed(list(zip(steps[:-1], steps[1:], odds[1:], strict=True))):
            torch.mm(beta * odd, back, out=before)
        pairs = alphas[:-1].flatten(0, 1).T @ (betas * odds).flatten(0, 1)
        return alphas[1:] * betas * (present * wanted), None, pairs.where(moves > 0, 0) * moves * wanted
