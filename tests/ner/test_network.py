from itertools import product
from random import Random

import pytest
import torch
from torchcrf import CRF

from geoqa.core.models import Alphabet
from geoqa.ner.crf import crf_loss
from geoqa.ner.lattice import OUTERMOST, LatticeBuilder, scan_inputs
from geoqa.ner.lexicon import Word
from geoqa.ner.network import LatticeLstmCrf, Scanned, Sizes
from tests.ner.literal import literal_emissions
from tests.ner.test_decode import path_score, spans_of

BUILDER = LatticeBuilder(Alphabet(list("abcdef")), ["x", "y", OUTERMOST])


def random_lattice(rng, length, words):
    starts = rng.choices(range(length), k=words)
    bounds = {(start, rng.randint(start + 1, length)) for start in starts}
    text = "".join(rng.choices("abcdefg", k=length))
    return BUILDER.build(text, [Word(*each, frozenset(rng.choice("xy"))) for each in sorted(bounds)])


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = LatticeLstmCrf(torch.randn(8, 6), kinds=3, types=["a", "b"], sizes=Sizes(8, 5)).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return network


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_agrees_with_the_equations_in_values_and_gradients(network, seed):
    rng = Random(seed)
    lattices = [random_lattice(rng, *shape) for shape in [(1, 1), (9, 14), (5, 0), (14, 6), (2, 3)]]
    batched = torch.cat([row[: len(each.chars)] for row, each in zip(network(lattices), lattices, strict=True)])
    literal = torch.cat([literal_emissions(network, each) for each in lattices])
    torch.testing.assert_close(batched, literal, atol=1e-4, rtol=1e-4)
    weights = [network.word_in, network.link_cell, network.char_state, network.offsets]
    ours, theirs = (torch.autograd.grad(each.square().mean(), weights) for each in (batched, literal))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


def test_a_batch_without_words_is_a_plain_lstm(network):
    lattice = random_lattice(Random(0), 6, 0)
    torch.testing.assert_close(network([lattice])[0], literal_emissions(network, lattice), atol=1e-4, rtol=1e-4)


def test_the_exported_form_agrees_with_the_equations(network):
    lattice = random_lattice(Random(1), 11, 12)
    with torch.no_grad():
        (scanned,) = Scanned(network)(*map(torch.from_numpy, scan_inputs(lattice).values()))
        torch.testing.assert_close(scanned, literal_emissions(network, lattice), atol=1e-4, rtol=1e-4)


def test_the_loss_is_the_likelihood_among_valid_tag_sequences(network):
    lattice, gold = random_lattice(Random(2), 4, 3), (0, 4, 8, 7)  # B and E of the first type, O, S of the second
    emissions, moves = network([lattice])[0].tolist(), network.moves.tolist()
    valid = [tags for tags in product(range(9), repeat=4) if spans_of(tags, 2) is not None]
    scores = torch.tensor([path_score(tags, emissions, moves, 2) for tags in valid])
    expected = scores.logsumexp(0) - path_score(gold, emissions, moves, 2)
    assert network.loss([lattice], [gold]).item() == pytest.approx(expected.item(), abs=1e-3)


def test_the_crf_agrees_with_pytorch_crf_in_values_and_gradients():
    torch.manual_seed(0)
    tags, oracle = torch.tensor([[0, 2, 1, 3], [1, 3, -1, -1], [2, -1, -1, -1]]), CRF(4, batch_first=True)
    emissions, moves = torch.randn(3, 4, 4, requires_grad=True), torch.randn(4, 4, requires_grad=True)
    scores = {"transitions": moves, "start_transitions": moves[-1], "end_transitions": moves[:, -1]}
    theirs = -torch.func.functional_call(oracle, scores, (emissions, tags.clamp(min=0), tags >= 0))
    ours = crf_loss(emissions, tags, moves)
    torch.testing.assert_close(*([each, *torch.autograd.grad(each, [emissions, moves])] for each in (ours, theirs)))
