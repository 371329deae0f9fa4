"""Single precision. A loop written here around its step functions, sparse product and region
mapping, with a ring buffer, a list of edges and runs on the last axis. No bounds."""

from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
import numpy as np
from vbjax import loops, regmap, sparse
from workloads import DT, LOCAL_STRENGTH, OSCILLATOR, SIGMA, WONG_WANG, Attempt, Workload

BLOCK = 50  # steps whose noise is drawn at once


def _oscillator(state: tuple, far: jax.Array, near: Callable) -> tuple:
    v, w = state
    return 0.02 * (v * v * (3 - v) + w + far + near(v)), 0.02 * (-2 - 10 * v - w)


def _wong_wang(state: tuple, far: jax.Array, _near: Callable) -> tuple:
    e, i = state
    drive_e = 310 * (0.15 * (1.4 * e + far) - i + 0.382) - 125
    drive_i = 615 * (0.15 * e - i + 0.7 * 0.382) - 177
    rate_e = drive_e / -jnp.expm1(-0.16 * drive_e)
    rate_i = drive_i / -jnp.expm1(-0.087 * drive_i)
    return 0.641e-3 * (1 - e) * rate_e - e / 100, 1e-3 * rate_i - i / 10


def _stepper(workload: Workload, gains: np.ndarray, slots: int) -> Callable:
    target, source = np.nonzero(workload.weights)
    weights, delays = jnp.array(workload.weights), jnp.array(workload.delays[target, source])
    near, to_nodes, to_regions = (lambda _: 0.0), (lambda x: x), (lambda x: x)
    if workload.region is not None:
        product = sparse.make_sg_spmv(LOCAL_STRENGTH * workload.local_matrix())
        to_nodes, mean = regmap.make_region_mapping(jnp.array(workload.region))
        near, to_regions = (lambda x: product(x[:, 0])[:, None]), (lambda x: mean(x[:, 0])[:, None])

    def dense(carry: tuple, noise: jax.Array) -> tuple:
        state, ring, n = carry
        far = gains * (weights @ state[0])
        return (loops.euler_step(state, _wong_wang, DT, far, near, add=tuple(noise)), ring, n), None

    def delayed(carry: tuple, noise: jax.Array) -> tuple:
        state, ring, n = carry
        arriving = weights[target, source, None] * ring[(n - delays) % slots, source]
        far = jax.ops.segment_sum(arriving, target, len(weights), indices_are_sorted=True)
        far = to_nodes(gains * far)
        state = loops.heun_step(state, _oscillator, DT, far, near, add=tuple(noise))
        return (state, ring.at[(n + 1) % slots].set(to_regions(state[0])), n + 1), None

    return dense if workload.model == WONG_WANG else delayed


def _attempt(workload: Workload, runs: int, blocks: int) -> Attempt:
    slots = int(workload.delays.max()) + 1
    step = _stepper(workload, workload.gains[-runs:].astype(np.float32), slots)

    def block(carry: tuple, key: jax.Array) -> tuple:
        noise = SIGMA * DT**0.5 * jax.random.normal(key, (BLOCK, 2, workload.nodes, runs))
        return jax.lax.scan(step, carry, noise)[0], None

    @jax.jit
    def simulate(key: jax.Array) -> jax.Array:
        state = tuple(jnp.full((workload.nodes, runs), x, jnp.float32) for x in workload.initial)
        ring = jnp.zeros((slots, len(workload.weights), runs))
        return jax.lax.scan(block, (state, ring, 0), jax.random.split(key, blocks))[0][0][0]

    key = jax.random.key(0)
    return Attempt(f"{runs} at a time", runs, blocks * BLOCK, lambda: simulate(key))


def attempts(workload: Workload, shrink: int) -> Iterator[Attempt]:
    if workload.model not in (OSCILLATOR, WONG_WANG):
        return
    for runs in sorted({min(16, len(workload.gains)), len(workload.gains)}):
        blocks = max(1, 8_000_000 // (shrink * runs * workload.nodes * BLOCK))
        yield _attempt(workload, runs, blocks)
