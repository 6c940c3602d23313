"""Each equation in plain NumPy, for one sentence without padding."""

import numpy as np

from keras_uncertainty.layers import compatibility as f
from keras_uncertainty.layers import distribution as g
from tests.layers.checks import numpy


def score(function, q, keys):
    """Return f(q, K) for one query. Activations are the default, tanh."""
    w = {v.name: numpy(v) for v in reversed(function.weights)}
    match function:
        case f.Similarity():
            return keys @ q / np.linalg.norm(keys, axis=1) / np.linalg.norm(q)
        case f.ScaledDot():
            return keys @ q / np.sqrt(keys.shape[1])
        case f.Dot():
            return keys @ q
        case f.BiasedGeneral():
            return keys @ (q @ w["kernel"] + w["bias"])
        case f.ActivatedGeneral():
            return np.tanh(q @ w["kernel"] @ keys.T + w["bias"])
        case f.General():
            return q @ w["kernel"] @ keys.T
        case f.Concat():
            joined = np.array([np.concatenate([key, q]) for key in keys])
            return np.tanh(joined @ w["kernel"] + w["bias"]) @ w["importance"][:, 0]
        case f.Additive():
            hidden = np.tanh(keys @ w["key_kernel"] + q @ w["query_kernel"] + w["bias"])
            for dense in getattr(function, "deeper", []):
                hidden = np.tanh(hidden @ numpy(dense.kernel) + numpy(dense.bias))
            return hidden @ w["importance"][:, 0] + w.get("offset", 0)
        case f.Convolution():
            n = function.width
            padded = np.pad(keys, [(n - 1, n - 1), (0, 0)])
            windows = [
                np.tanh((q @ w["kernel"]).ravel() @ padded[i : i + n].ravel() + w["bias"])
                for i in range(len(keys) + n - 1)
            ]
            return np.array([np.mean(windows[j : j + n]) for j in range(len(keys))])
        case f.Location():
            return (w["kernel"] @ q)[: len(keys)]


def softmax(scores):
    powers = np.exp(scores - scores.max())
    return powers / powers.sum()


def distribute(function, scores):
    """Return g(e) for one row of scores."""
    distance = np.abs(np.arange(len(scores)) - scores.argmax())
    match function:
        case g.Softmax():
            return softmax(scores)
        case g.Sigmoid():
            return 1 / (1 + np.exp(-scores))
        case g.Sparsemax():
            ranked = np.sort(scores)[::-1]
            size = max(
                k for k in range(1, len(ranked) + 1) if 1 + k * ranked[k - 1] > sum(ranked[:k])
            )
            return np.maximum(scores - (sum(ranked[:size]) - 1) / size, 0)
        case g.Hard():
            return 1.0 * (distance == 0)
        case g.Window():
            return softmax(np.where(distance <= function.radius, scores, -np.inf))
        case g.Gaussian():
            return softmax(scores - distance**2 / (2 * function.sigma**2))


def _weights(layer, keys, query=None):
    """Return `(heads, time)` weights."""
    if query is None:
        queries = numpy(layer.query)
    else:
        queries = query @ numpy(layer.head_kernel) if layer.heads else [query]
    scores = (score(layer.compatibility, q, keys) for q in queries)
    return np.array([distribute(layer.distribution, row) for row in scores])


def attention(layer, keys, values=None, query=None):
    if query is not None and query.ndim == 2:
        contexts, weights = zip(*(attention(layer, keys, values, q) for q in query), strict=True)
        return np.array(contexts), np.stack(weights, axis=-2)
    weights = _weights(layer, keys, query)
    context = (weights @ (keys if values is None else values)).ravel()
    return context, weights if layer.heads else weights[0]


def internal_attention(layer, x, keys=None):
    weights = _weights(layer, x if keys is None else keys)
    weighted = np.concatenate([head[:, None] * x for head in weights], axis=1)
    return weighted, weights if layer.heads else weights[0]


def external_attention(layer, x):
    cues, u1, u2 = map(numpy, (layer.cue_vectors, layer.token_kernel, layer.cue_kernel))
    keys = np.array([sum(np.tanh(token @ u1 + cue @ u2) for cue in cues) for token in x])
    return internal_attention(layer, x, keys / len(cues) if layer.reduction == "mean" else keys)


def best_cue_attention(layer, x):
    cues, query = numpy(layer.cue_vectors), numpy(layer.query)[0]
    cosines = [[t @ c / np.linalg.norm(t) / np.linalg.norm(c) for c in cues] for t in x]
    similarity = np.max(cosines, axis=1)
    powers = np.exp(10 * np.exp(numpy(layer.log_scale)) * similarity + x @ query)
    weights = powers / powers.sum()
    return weights[:, None] * x, weights, similarity


def k_max_sequence(x, weights, k):
    heaviest = sorted(sorted(range(len(x)), key=lambda i: -weights[i])[:k])
    return np.concatenate([x[heaviest], np.zeros((k - len(heaviest), *x.shape[1:]))])


def k_max_per_dim(x, k):
    return np.stack([k_max_sequence(column, column, k) for column in x.T], axis=1)


def masked_conv(layer, x):
    (width,), kernel = layer.kernel_size, numpy(layer.kernel)
    before = width - 1 if layer.padding == "causal" else (width - 1) // 2
    padded = np.pad(x, [(before, width), (0, 0)])
    sums = [sum(padded[i + k] @ kernel[k] for k in range(width)) for i in range(len(x))]
    return np.tanh(np.array(sums) + numpy(layer.bias))


def hierarchical_attention(layer, document):
    """Encoders, where there are any, are masked convolutions."""

    def level(step, encoder, x):
        return attention(step, masked_conv(encoder, x) if encoder else x)

    sentences = [level(layer.steps[0], layer.word_encoder, words) for words in document]
    vectors, word_weights = zip(*sentences, strict=True)
    vector, sentence_weights = level(layer.steps[1], layer.sentence_encoder, np.array(vectors))
    return vector, np.array(word_weights), sentence_weights


def attention_via_attention(layer, x, y):
    c1, w1 = attention(layer.steps[0], x)
    c2, w2 = attention(layer.steps[1], y, query=c1)
    return c1, c2, w1, w2


def coarse_co_attention(layer, x, y):
    _, c2, _, w2 = attention_via_attention(layer, x, y)
    c1, w1 = attention(layer.steps[2], x, query=c2)
    return c1, c2, w1, w2


def fine_co_attention(layer, x, y):
    pairs = np.array([score(layer.compatibility, token, y) for token in x])
    w1, w2 = (distribute(layer.distribution, pairs.max(axis=axis)) for axis in (1, 0))
    return w1 @ x, w2 @ y, w1, w2


def label_wise_attention(layer, x):
    weights = _weights(layer.steps[0], x)
    logits = (weights @ x * numpy(layer.read_out.kernel)).sum(axis=1) + numpy(layer.read_out.bias)
    return softmax(logits), weights


def cue_tagger(layer, x):
    weights, members = [numpy(v) for v in layer.trainable_weights], []
    for m, states in enumerate(np.split(x, layer.members, axis=1)):
        for r, kernel, bias in zip(layer.dilations, weights[::2], weights[1::2], strict=False):
            padded = np.pad(states, [(r, r), (0, 0)])
            windows = [padded[[i, i + r, i + 2 * r]].ravel() for i in range(len(x))]
            states = states + np.maximum(windows @ kernel[m] + bias[m], 0)
        members.append(states @ weights[-2][m] + weights[-1][m])
    return np.stack(members, axis=1)


def cue_verdict(scores):
    inside, start, domain = np.split(scores.mean(axis=1), 3, axis=1)
    gate = np.exp(domain.mean(axis=0)) / np.exp(domain.mean(axis=0)).sum()
    odds = np.exp(inside @ gate).sum(keepdims=True), np.exp(inside @ gate), np.exp(start @ gate)
    return [value / (1 + value) for value in odds]


def kind_verdict(scores):
    inside, start = np.split(np.exp(scores.mean(axis=1)), 2, axis=1)
    likeliest = np.arange(len(inside)), inside.argmax(axis=1)
    odds = {
        "probability": inside.sum().reshape(1),
        "kind_probability": inside,
        "kind_start": start,
        "cue_probability": inside[likeliest],
        "cue_start": np.where(inside == inside[likeliest][:, None], start, 0).max(axis=1),
    }
    probabilities = {name: value / (1 + value) for name, value in odds.items()}
    return probabilities | {"kind_logit": np.log(inside.sum(axis=0))}


def scope_pointer(features):
    """Return the sigmoids of the two sides' scores, which are 0 where an edge cannot be."""
    time, sides = len(features), []
    for is_end, side in enumerate(np.split(features, 2, axis=-1)):
        g, a, k, v = np.split(side, 4, axis=-1)
        sides.append(np.zeros((time, time)))
        for i in range(time):
            for j in range(i, time) if is_end else range(i + 1):
                between = (v[i + 1 : j + 1] if is_end else v[j:i]).sum(axis=0)
                score = (g[i] * np.maximum(a[i] + k[j] + between / 4, 0)).sum(axis=-1).mean()
                sides[-1][i, j] = 1 / (1 + np.exp(-score / np.sqrt(g.shape[-1])))
    return sides
