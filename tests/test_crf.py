"""The CRF against enumeration of every path, and against pytorch-crf."""

import itertools
import re

import pytest
import torch
import torchcrf
from seqeval.scheme import IOB2, IOBES, Entities

from modeling_toponym import CRF


def names(crf):
    return ["O", *(f"{role}-{kind}" for kind in range(crf.types) for role in crf.scheme.replace("O", ""))]


def is_legal(tags, scheme):
    name = r"B-(\d) (I-\1 )*" if scheme == "BIO" else r"S-\d |B-(\d) (I-\1 )*E-\1 "
    return re.fullmatch(f"(?:O |{name})*", "".join(f"{tag} " for tag in tags))


def random_case(seed, scheme, length=4, scale=2.0):
    torch.manual_seed(seed)
    crf = CRF(1 + seed % 2, scheme=scheme)
    for weight in crf.parameters():
        torch.nn.init.normal_(weight)
    emissions = (scale * torch.randn(3, length, crf.num_tags)).requires_grad_()
    mask = torch.rand(3, length) < 0.75
    mask[:, seed % length] = True
    return crf, emissions, mask


def enumerate_paths(crf, emissions):
    """Every legal path and its log-probability."""
    tags = names(crf)
    paths = itertools.product(range(crf.num_tags), repeat=len(emissions))
    paths = torch.tensor([path for path in paths if is_legal([tags[tag] for tag in path], crf.scheme)])
    scores = emissions[range(len(emissions)), paths].sum(1) + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    scores = scores + crf.start_transitions[paths[:, 0]] + crf.end_transitions[paths[:, -1]]
    return paths, scores.log_softmax(0)


def entities(crf, path):
    found = Entities([[names(crf)[tag] for tag in path]], IOB2 if crf.scheme == "BIO" else IOBES).entities[0]
    return {(entity.start, entity.end - 1, int(entity.tag)) for entity in found}


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
@pytest.mark.parametrize("seed", range(8))
def test_loss_gradients_path_and_probabilities_match_enumeration(seed, scheme):
    crf, emissions, mask = random_case(seed, scheme)
    gold, expected_losses, expected_spans = torch.zeros_like(mask, dtype=torch.long), [], {}
    decoded, logits = crf.decode(emissions, mask), crf.logits(emissions, mask)
    for row in range(3):
        paths, log_probabilities = enumerate_paths(crf, emissions[row, mask[row]])
        chosen = int(torch.randint(len(paths), ()))
        gold[row, mask[row]] = paths[chosen]
        expected_losses.append(-log_probabilities[chosen])
        best = paths[log_probabilities.argmax()]
        assert decoded[row, mask[row]].tolist() == best.tolist()
        positions, found = mask[row].nonzero()[:, 0].tolist(), [entities(crf, path) for path in paths]
        for first, last, kind in entities(crf, best):
            has_span = torch.tensor([(first, last, kind) in spans for spans in found])
            expected_spans[row, positions[first], positions[last], kind] = (
                log_probabilities[has_span].exp().sum().item()
            )

    assert crf.tags(crf.labels(gold), mask).tolist() == gold.tolist()
    assert logits.argmax(-1).tolist() == crf.labels(decoded).tolist()
    assert {span[:4]: span[4] for span in crf.spans(emissions, mask)} == pytest.approx(expected_spans, abs=1e-4)
    weights, inputs = torch.tensor([1.0, 2.0, 0.5]), [emissions, *crf.parameters()]
    losses, expected = crf.nll(emissions, gold, mask), torch.stack(expected_losses)
    torch.testing.assert_close(losses, expected, atol=1e-4, rtol=0)
    gradients = torch.autograd.grad(losses @ weights, inputs)
    torch.testing.assert_close(gradients, torch.autograd.grad(expected @ weights, inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize("seed", range(4))
def test_long_sequences_match_pytorch_crf(seed):
    crf, emissions, _ = random_case(seed, "BIO", length=60)
    mask = torch.arange(60) < torch.tensor([[60], [17], [1]])
    peer = torchcrf.CRF(crf.num_tags, batch_first=True)
    peer.load_state_dict(crf.state_dict())
    with torch.no_grad():
        for inside in range(2, crf.num_tags, 2):
            peer.start_transitions[inside] = -1e4
            peer.transitions[[tag for tag in range(crf.num_tags) if tag not in (inside - 1, inside)], inside] = -1e4
    tags = crf.tags(torch.randint(crf.num_tags, mask.shape), mask)
    torch.testing.assert_close(crf.nll(emissions, tags, mask), -peer(emissions, tags, mask, reduction="none"))
    assert [row[keep].tolist() for row, keep in zip(crf.decode(emissions, mask), mask, strict=True)] == peer.decode(
        emissions, mask
    )


def test_an_empty_row_has_no_names_and_no_loss():
    crf, emissions, mask = random_case(0, "BIOES")
    mask[:] = False
    loss = crf.nll(emissions, torch.zeros(3, 4, dtype=torch.long), mask)
    loss.sum().backward()
    assert loss.tolist() == [0, 0, 0]
    assert not emissions.grad.any()
    assert crf.spans(emissions, mask) == []


@pytest.mark.parametrize("learned", [True, False])
@pytest.mark.parametrize("favoured", [["O", "I-0", "I-0"], ["B-0", "I-1"]])
def test_emissions_that_favour_an_illegal_path_give_a_legal_one(favoured, learned):
    crf = CRF(2, scheme="BIO", learned=learned)
    emissions = 1e4 * torch.eye(5)[[[names(crf).index(tag) for tag in favoured]],]
    [path] = crf.decode(emissions, torch.ones(1, len(favoured), dtype=torch.bool))
    assert is_legal([names(crf)[tag] for tag in path], "BIO")


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_large_half_precision_emissions_under_autocast_give_the_fp32_loss(dtype):
    crf, emissions, mask = random_case(1, "BIOES", length=512, scale=200)
    emissions = emissions.detach().to(dtype).requires_grad_()
    tags = crf.tags(torch.randint(5, mask.shape), mask)
    with torch.autocast("cpu", dtype):
        loss = crf.nll(emissions, tags, mask)
    loss.sum().backward()
    assert torch.equal(loss, crf.nll(emissions.float(), tags, mask))
    assert all(tensor.isfinite().all() for tensor in (loss, emissions.grad, crf.transitions.grad))
