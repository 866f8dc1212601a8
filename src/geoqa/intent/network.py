"""The character CNN and the judge."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from geoqa.core.models import UNKNOWN
from geoqa.intent.labels import MASKS, ROLES

KERNELS = (3, 4, 5)
WIDTH = 96
FORGET = 0.15


class CharEmbedding(nn.Module):
    """A trained vector for the character, plus a projection of the pretrained ones for it and its word."""

    def __init__(self, alphabet: int, pretrained: int) -> None:
        super().__init__()
        self.own = nn.Embedding(alphabet, WIDTH)
        nn.init.normal_(self.own.weight, std=0.3)
        self.project = nn.Linear(2 * pretrained, WIDTH, bias=False)
        nn.init.normal_(self.project.weight, std=0.4)
        self.dropout = nn.Dropout(0.1)

    def forward(self, chars: Tensor, vectors: Tensor) -> Tensor:
        codes, rows = chars[..., 0], chars[..., 1]
        if self.training:  # so that the pretrained vectors alone can carry a word never trained on
            rows = torch.where(
                (torch.rand_like(rows, dtype=torch.float) < FORGET) & (codes < ord(MASKS[0])), UNKNOWN, rows
            )
        embedded: Tensor = self.dropout(self.own(rows) + self.project(vectors.flatten(-2))) * (codes > 0)[..., None]
        return embedded  # (..., length, width)


class Convolution(nn.Module):
    """A same-length convolution over (..., length, width), as one matrix product."""

    def __init__(self, width: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.linear = nn.Linear(width * kernel, filters)

    def forward(self, inputs: Tensor) -> Tensor:
        if torch.is_autocast_enabled(device := inputs.device.type):  # cast now, before the windows multiply it
            inputs = inputs.to(torch.get_autocast_dtype(device))
        padded = pad(inputs, (0, 0, (self.kernel - 1) // 2, self.kernel // 2))
        windows = [padded[..., shift : shift - self.kernel + 1 or None, :] for shift in range(self.kernel)]
        outputs: Tensor = self.linear(torch.cat(windows, -1)).relu()
        return outputs


class CharCnn(nn.Module):
    """Wide&Deep with the character CNN as the deep part, and a head that gives each position its role."""

    def __init__(self, alphabet: int, pretrained: int, labels: int, size: int = 128, buckets: int = 1) -> None:
        """With one bucket, there is no wide part."""
        super().__init__()
        filters, hidden = size, size
        self.embed = CharEmbedding(alphabet, pretrained)
        self.masks_before = nn.Embedding(5, WIDTH)  # max pooling forgets order; this keeps which side of a mask
        nn.init.normal_(self.masks_before.weight, std=0.2)
        self.convolutions = nn.ModuleList(Convolution(WIDTH, filters, kernel) for kernel in KERNELS)
        self.summary = nn.Sequential(nn.Dropout(0.3), nn.Linear(len(KERNELS) * filters, hidden), nn.ReLU())
        self.deep = nn.Linear(hidden, labels)
        self.wide = nn.Embedding(buckets, labels, padding_idx=0)
        nn.init.zeros_(self.wide.weight)
        self.role_local, self.role_global = nn.Linear(len(KERNELS) * filters, 64), nn.Linear(hidden, 64)
        self.role = nn.Linear(64, len(ROLES))

    def features(self, chars: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The text's summary (batch, hidden), and what the filters find at each position."""
        codes = chars[..., 0]
        present = (codes > 0)[..., None]
        masks = ((codes >= ord(MASKS[0])) & (codes <= ord(MASKS[-1]))).long().cumsum(1).clamp(max=4)
        embedded = self.embed(chars, vectors) + self.masks_before(masks) * present  # (batch, length, width)
        local = torch.cat([convolve(embedded) for convolve in self.convolutions], 2) * present
        return self.summary(local.amax(1)), local

    def roles(self, summary: Tensor, local: Tensor) -> Tensor:
        scores: Tensor = self.role((self.role_local(local) + self.role_global(summary)[:, None]).relu())
        return scores  # (batch, length, roles)

    def labels(self, summary: Tensor, wide: Tensor) -> Tensor:
        scores: Tensor = self.deep(summary) + self.wide(wide % self.wide.num_embeddings).sum(1)
        return scores  # (batch, labels)

    def forward(self, chars: Tensor, vectors: Tensor, wide: Tensor) -> tuple[Tensor, Tensor]:
        summary, local = self.features(chars, vectors)
        return self.labels(summary, wide).softmax(1), self.roles(summary, local)


class Judge(nn.Module):
    """Log-odds that a candidate is right, from a row of features."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(features, 64), nn.GELU(), nn.Dropout(0.1), nn.Linear(64, 1))

    def forward(self, features: Tensor) -> Tensor:
        odds: Tensor = self.layers(features)[:, 0]
        return odds
