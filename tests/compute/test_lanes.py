"""Every operation on lanes, beside numpy."""

import numpy as np
import pytest

from tracer.compute import across, functions
from tracer.compute import lanes as simd
from tracer.compute.jit import inline, kernel
from tracer.compute.memory import load, load8, store
from tracer.compute.sampling import lattice, pixel_seed, shifted_lattice
from tracer.compute.tables import F32, Int32, Table
from tracer.compute.vec3 import cross, dot, normalize, perpendiculars, vec3

RNG = np.random.default_rng(0)


def rows(compute, *inputs, item=F32, count=32):
    out = Table.zeros(item, 16 * count)
    compute(out, *(Table(Int32 if values.dtype.kind == "i" else F32, values) for values in inputs))
    return out.array.reshape(-1, 16)


@inline
def put(out, results):
    for row in range(len(results)):
        store(out, 16 * row, results[row])


@kernel
def on_floats(out, first, second):
    a, b = load(first, 0), load(second, 0)
    total = a
    total += 2
    arithmetic = a + b, a - b, a * b, a / b, -a, abs(a), 2 - a, 0.5 * a, total, simd.floor(a), simd.sqrt(abs(a))
    choices = simd.minimum(a, b), simd.maximum(a, 0), simd.copysign(a, b), simd.where(a < b, a, 7)
    put(out, arithmetic + choices)


def test_floats():
    a, b = RNG.normal(size=(2, 16)).astype(np.float32) * 3
    expected = [a + b, a - b, a * b, a / b, -a, abs(a), 2 - a, 0.5 * a, a + 2, np.floor(a), np.sqrt(abs(a))]
    expected += [np.minimum(a, b), np.maximum(a, 0), np.copysign(a, b), np.where(a < b, a, 7)]
    assert (rows(on_floats, a, b)[:15] == expected).all()


@kernel
def on_integers(out, first, second):
    a, b = load(first, 0), load(second, 0)
    bits = a & b, a | b, a ^ b, ~a, a << 3, a >> 3
    others = a + b, a * b, -a, simd.minimum(a, b), simd.to_int(simd.to_float(a) * 0.5), second[15 - across.lane_index()]
    put(out, bits + others)


def test_integers():
    a, b = RNG.integers(-1000, 1000, (2, 16), dtype=np.int32)
    expected = [a & b, a | b, a ^ b, ~a, a << 3, a.view(np.uint32) >> 3]
    expected += [a + b, a * b, -a, np.minimum(a, b), np.trunc(a / 2), b[::-1]]
    assert (rows(on_integers, a, b, item=Int32)[:12] == expected).all()


@kernel
def on_masks(out, first, second):
    a, b = load(first, 0), load(second, 0)
    p, q = a < b, a > 0.0
    masks = a < b, a <= b, a == b, a != b, a >= b, p & q, p | q, p ^ q, ~p, p & True, across.from_bits(0x8005)
    for row in range(len(masks)):
        store(out, 16 * row, masks[row] + 0)
    out[176], out[177], out[178], out[179] = across.count_lanes(p), across.first_lane(p), across.to_bits(p), p[3]
    out[180], out[181] = across.any_lane(p), across.any_lane(p & ~p)


def test_masks_and_nan():
    a, b = RNG.integers(-2, 3, (2, 16)).astype(np.float32)
    a[0], a[3], b[3] = np.nan, 0, 1
    p, q, got = a < b, a > 0, rows(on_masks, a, b, item=Int32)
    assert (
        got[:11] == [p, a <= b, a == b, a != b, a >= b, p & q, p | q, p ^ q, ~p, p, np.isin(range(16), (0, 2, 15))]
    ).all()
    assert got[11, :6].tolist() == [p.sum(), p.argmax(), p @ 2 ** np.arange(16), 1, 1, 0]


@kernel
def folds(out, values):
    a, b = load(values, 0), load(values, 16)
    out[0], out[1], out[2], out[3] = across.least(a), across.greatest(a), across.total(a), a[len(out) % 7]
    store(out, 16, across.least_of_each(a, b, -a, -b, a + b, a - b, a * b, abs(a)))
    store(out, 24, across.greatest_of_each(a, b, -a, -b, a + b, a - b, a * b, abs(a)))
    store(out, 32, across.permute(load8(values, 0), across.lane_index8() * 3 & 7))


def test_across_lanes():
    a, b = values = RNG.integers(-99, 99, (2, 16)).astype(np.float32)
    got, eight = rows(folds, values), np.array([a, b, -a, -b, a + b, a - b, a * b, abs(a)])
    assert got[0, :4].tolist() == [a.min(), a.max(), a.sum(), a[512 % 7]]
    assert (got[1] == [*eight.min(axis=1), *eight.max(axis=1)]).all() and (got[2, :8] == a[np.arange(8) * 3 % 8]).all()


@kernel
def on_vectors(out, values):
    a = vec3(load(values, 0), load(values, 16), load(values, 32))
    b = vec3(load(values, 48), 2.0, load(values, 64))
    right, up = perpendiculars(normalize(a))
    vectors = (a + b) * a / b - 1.0, cross(a, b), -a * dot(a, b), simd.where(a.x > 0.0, a, b), cross(right, up), right
    for row in range(len(vectors)):
        store(out, 48 * row, vectors[row].x)
        store(out, 48 * row + 16, vectors[row].y)
        store(out, 48 * row + 32, vectors[row].z)


def test_vectors():
    values = RNG.normal(size=(5, 16))
    values[:3, 0] = 0, 0, -1
    a, b = values[:3].T, np.array([values[3], [2] * 16, values[4]]).T
    got = rows(on_vectors, values)[:18].reshape(6, 3, 16).transpose(0, 2, 1)
    unit = a / np.linalg.norm(a, axis=1, keepdims=True)
    expected = [(a + b) * a / b - 1, np.cross(a, b), -a * (a * b).sum(1)[:, None], np.where(a[:, :1] > 0, a, b), unit]
    assert got[:5] == pytest.approx(np.array(expected), rel=1e-4, abs=1e-5)
    assert np.linalg.norm(got[5], axis=1) == pytest.approx(1, abs=1e-5)


@kernel
def elementary(out, values):
    x = load(values, 0)
    cosine, sine = functions.unit_circle(x)
    put(out, (functions.log2(abs(x)), functions.exp2(x), cosine, sine, functions.arctan2(x, load(values, 16))))
    store(out, 80, functions.power(1.0 - abs(x) * 1e-4, 1000.0))


@pytest.mark.parametrize("seed", range(20))
def test_elementary_functions(seed):
    x, other = values = np.random.default_rng(seed).normal(size=(2, 16)).astype(np.float32).astype(float) * 4
    got = rows(elementary, values)
    assert got[1] == pytest.approx(2**x, rel=1e-5) and got[5] == pytest.approx((1 - abs(x) * 1e-4) ** 1000, rel=1e-4)
    expected = [np.log2(abs(x)), np.cos(2 * np.pi * x), np.sin(2 * np.pi * x), np.arctan2(x, other)]
    assert got[[0, 2, 3, 4]] == pytest.approx(np.array(expected), abs=2e-5)


@kernel
def samples(out):
    index = across.lane_index()
    put(out, lattice(index, 16) + shifted_lattice(index, 16, pixel_seed(simd.splat(3), simd.splat(4))))


def test_sixteen_samples_cover_the_square_evenly():
    u, v, shifted_u, shifted_v = rows(samples)[:4]
    assert sorted(u * 16) == sorted(v * 16) == list(np.arange(16) + 0.5)
    assert len({(int(4 * x), int(4 * y)) for x, y in zip(u, v, strict=True)}) == 16
    assert np.diff(np.sort(shifted_u)).max() < 0.07 and np.diff(np.sort(shifted_v)).max() < 0.1
