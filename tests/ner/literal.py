"""The Lattice LSTM equations (Zhang and Yang 2018, 11 to 16), one sentence and one word at a time."""

import torch


def literal_emissions(network, lattice):
    embedded = network.embed(torch.from_numpy(lattice.chars))
    bounds = torch.from_numpy(lattice.bounds)
    chars, words = network.inputs(embedded, torch.from_numpy(lattice.marks), bounds, torch.from_numpy(lattice.kinds))
    last = len(chars) - 1
    forwards = _one_way(network, 0, chars, words, bounds.tolist())
    backwards = _one_way(network, 1, chars.flip(0), words, [(last - e, last - b) for b, e in bounds.tolist()])
    return network.emissions(torch.cat([forwards, backwards.flip(0)], 1))


def _one_way(net, way, chars, words, bounds):
    h, c = {-1: torch.zeros(net.hidden)}, {-1: torch.zeros(net.hidden)}
    for j, x in enumerate(chars):
        i, f, o, candidate = (x @ net.char_in[way] + h[j - 1] @ net.char_state[way] + net.char_bias[way, 0]).chunk(4)
        i, f, o, candidate = i.sigmoid(), f.sigmoid(), o.sigmoid(), candidate.tanh()
        cells, gates = [], []
        for word, (b, e) in zip(words, bounds, strict=True):
            if e == j:
                iw, fw, cw = (word @ net.word_in[way] + h[b] @ net.word_state[way] + net.word_bias[way, 0]).chunk(3)
                cells.append(fw.sigmoid() * c[b] + iw.sigmoid() * cw.tanh())
                gates.append((x @ net.link_in[way] + cells[-1] @ net.link_cell[way] + net.link_bias[way, 0]).sigmoid())
        if cells:
            c[j] = (torch.stack([*gates, i]).softmax(0) * torch.stack([*cells, candidate])).sum(0)
        else:
            c[j] = f * c[j - 1] + i * candidate
        h[j] = o * c[j].tanh()
    return torch.stack([h[j] for j in range(len(chars))])
