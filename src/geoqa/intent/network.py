"""The character CNN and the predicate matcher."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from geoqa.core.models import UNKNOWN
from geoqa.intent.inputs import WIDE_BUCKETS
from geoqa.intent.labels import MASKS, ROLES

KERNELS = (3, 4, 5)
WIDTH = 96


class CharEmbedding(nn.Module):
    """A trained vector for the character, plus a projection of the pretrained ones for it and its word."""

    def __init__(self, alphabet: int, pretrained: int, forget: float) -> None:
        super().__init__()
        self.forget = forget
        self.own = nn.Embedding(alphabet, WIDTH)
        nn.init.normal_(self.own.weight, std=0.3)
        self.project = nn.Linear(2 * pretrained, WIDTH, bias=False)
        nn.init.normal_(self.project.weight, std=0.4)
        self.dropout = nn.Dropout(0.15)

    def forward(self, chars: Tensor, vectors: Tensor) -> Tensor:
        codes, rows = chars[..., 0], chars[..., 1]
        if self.training:  # so that the pretrained vectors alone can carry a word never trained on
            rows = torch.where((torch.rand_like(rows, dtype=torch.float) < self.forget) & (codes < ord(MASKS[0])), UNKNOWN, rows)
        embedded: Tensor = self.dropout(self.own(rows) + self.project(vectors.flatten(-2))) * (codes > 0)[..., None]
        return embedded  # (..., length, width)


class Convolution(nn.Module):
    """A same-length convolution over (..., length, width), as one matrix product."""

    def __init__(self, width: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.linear = nn.Linear(width * kernel, filters)

    def forward(self, inputs: Tensor) -> Tensor:
        padded = pad(inputs, (0, 0, (self.kernel - 1) // 2, self.kernel // 2))
        windows = [padded[..., shift : shift - self.kernel + 1 or None, :] for shift in range(self.kernel)]
        outputs: Tensor = self.linear(torch.cat(windows, -1)).relu()
        return outputs


class CharCnn(nn.Module):
    """Wide&Deep with the character CNN as the deep part, and a head that gives each position its role."""

    def __init__(self, alphabet: int, pretrained: int, labels: int, filters: int = 128, hidden: int = 128) -> None:
        super().__init__()
        self.embed = CharEmbedding(alphabet, pretrained, forget=0.2)
        self.masks_before = nn.Embedding(5, WIDTH)  # max pooling forgets order; this keeps which side of a mask
        nn.init.normal_(self.masks_before.weight, std=0.2)
        self.convolutions = nn.ModuleList(Convolution(WIDTH, filters, kernel) for kernel in KERNELS)
        self.summary = nn.Sequential(nn.Dropout(0.4), nn.Linear(len(KERNELS) * filters, hidden), nn.ReLU())
        self.deep = nn.Linear(hidden, labels)
        self.wide = nn.Embedding(WIDE_BUCKETS, labels, padding_idx=0)
        nn.init.zeros_(self.wide.weight)
        self.role_local, self.role_global = nn.Linear(len(KERNELS) * filters, 64), nn.Linear(hidden, 64)
        self.role = nn.Linear(64, len(ROLES))

    def features(self, chars: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The question's summary (batch, hidden), and role scores (batch, length, roles)."""
        codes = chars[..., 0]
        present = (codes > 0)[..., None]
        masks = ((codes >= ord(MASKS[0])) & (codes <= ord(MASKS[-1]))).long().cumsum(1).clamp(max=4)
        embedded = self.embed(chars, vectors) + self.masks_before(masks) * present  # (batch, length, width)
        local = torch.cat([convolve(embedded) for convolve in self.convolutions], 2) * present
        summary = self.summary(local.amax(1))
        return summary, self.role((self.role_local(local) + self.role_global(summary)[:, None]).relu())

    def forward(self, chars: Tensor, vectors: Tensor, wide: Tensor) -> tuple[Tensor, Tensor]:
        summary, roles = self.features(chars, vectors)
        labels = self.deep(summary) + self.wide(wide).sum(1)  # (batch, labels)
        return (labels if self.training else labels.softmax(1)), roles


class PredicateMatcher(nn.Module):
    """Aligns a question with a predicate's name, character by character, and weighs what either leaves unexplained.

    Alignment works for any name, through spelling and pretrained vectors. Beside it, two pooled encodings hold what
    alignment cannot see, such as that 干什么用的 asks for 用途.
    """

    def __init__(self, alphabet: int, pretrained: int, hidden: int = 128, small: int = 16) -> None:
        super().__init__()
        self.embed = CharEmbedding(alphabet, pretrained, forget=0.25)
        self.question = nn.Sequential(Convolution(WIDTH, hidden, 5), nn.Dropout(0.1))
        self.name = nn.Sequential(Convolution(WIDTH, hidden, 3), nn.Dropout(0.1))
        self.pool_question = nn.Sequential(nn.Linear(hidden, 2 * hidden), nn.ReLU(), nn.Linear(2 * hidden, WIDTH))
        self.pool_name = nn.Sequential(nn.Linear(hidden, 2 * hidden), nn.ReLU(), nn.Linear(2 * hidden, WIDTH))
        self.context_question, self.context_name = nn.Linear(hidden, small), nn.Linear(hidden, small)
        self.aligned_question, self.aligned_name = nn.Linear(5, small), nn.Linear(5, small)
        self.stance = nn.Linear(hidden, small)
        self.judge = nn.Sequential(nn.Linear(5 * small + 1, 64), nn.ReLU(), nn.Linear(64, 1))

    def scores(self, chars: Tensor, vectors: Tensor, name_chars: Tensor, name_vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds, and the cosine of the pooled encodings: each (batch, names)."""
        codes, name_codes = chars[:, None, None, :, 0], name_chars[..., :1]
        present, name_present = (chars[..., :1] > 0).float(), (name_codes > 0).float()
        embedded, name_embedded = self.embed(chars, vectors), self.embed(name_chars, name_vectors)
        question = self.question(embedded) * present  # (batch, length, hidden)
        name = self.name(name_embedded) * name_present  # (batch, names, name length, hidden)

        def cosines(names: Tensor, questions: Tensor) -> Tensor:
            return torch.einsum("bnjd,bid->bnji", names, questions)

        same = (name_codes == codes).float() * name_present  # (batch, names, name length, length)
        run = same * (pad(same, (1, -1, 1, -1)) + pad(same, (-1, 1, -1, 1))).clamp(max=1)
        pairs = torch.stack(
            [
                same,
                run,
                cosines(name_vectors[..., 0, :], vectors[..., 0, :]),
                cosines(name_vectors[..., 1, :], vectors[..., 1, :]),
                cosines(normalize(name_embedded, dim=-1), normalize(embedded, dim=-1)),
            ],
            2,
        ).relu()  # (batch, names, 5, name length, length)
        of_name = self.aligned_name(3 * pairs.amax(4).transpose(2, 3)) + self.context_name(name)
        of_question = self.aligned_question(3 * pairs.amax(3).transpose(2, 3)) + self.context_question(question)[:, None]
        of_name, of_question = of_name.relu() * name_present, of_question.relu() * present[:, None]

        summary = question.amax(1)
        pooled = normalize(self.pool_question(summary), dim=-1)[:, None] * normalize(self.pool_name(name.amax(2)), dim=-1)
        cosine = pooled.sum(2)
        evidence = [
            of_name.sum(2) / name_present.sum(2),
            of_name.amax(2),
            of_question.sum(2) / 4,
            of_question.amax(2),
            self.stance(summary)[:, None].expand(-1, name.shape[1], -1),
            5 * cosine[..., None],
        ]
        return self.judge(torch.cat(evidence, 2))[..., 0], cosine

    def forward(self, chars: Tensor, vectors: Tensor, name_chars: Tensor, name_vectors: Tensor) -> Tensor:
        return self.scores(chars, vectors, name_chars, name_vectors)[0]
