"""Seeded random networks: directed, with asymmetric delays and a row and a column left empty."""

import numpy as np

DT = 0.125  # ms
SPEED = 2.0  # mm/ms

# The engine treats edges differently by how many steps of input their delay lets it sum at once.
DELAYS = {
    "zero": [0],
    "tiny": [1, 2],
    "short": list(range(3, 15)),
    "long": list(range(15, 70)),
    "mixed": [0, 0, 0, 1, 1, 2, 2, *range(3, 19), 31, 32, 33, 47, 64, 65, 90],
}


def network(n: int, delays: str | None = "mixed", density: float = 0.4, seed: int = 1) -> dict:
    """A config's connectome. Node 0 feeds itself at once, if delays allow, and the last late."""
    rng = np.random.default_rng(seed)
    weights = rng.uniform(-0.5, 1.5, (n, n)) * (rng.random((n, n)) < density)
    weights[0, 0], weights[-1, -1] = 0.7, -0.4
    if n > 4 and density < 1:
        weights[2, :] = weights[:, 3] = 0
    connectome = {"weights": weights / max(1.0, n * density), "symmetrize": False}
    if delays:
        steps = rng.choice(DELAYS[delays], (n, n))
        steps[0, 0], steps[-1, -1] = min(DELAYS[delays]), max(DELAYS[delays])
        lengths = abs(steps + rng.uniform(-0.45, 0.45, (n, n))) * DT * SPEED
        connectome |= {"lengths": lengths, "speed": SPEED}
    return connectome


def surface(n_vertices: int, n_regions: int, seed: int = 2) -> dict:
    """Regions of unequal size whose vertices are scattered, with directed local edges."""
    rng = np.random.default_rng(seed)
    extra = rng.integers(0, n_regions - 1, n_vertices - n_regions)
    local = rng.uniform(-0.1, 0.3, (n_vertices,) * 2) * (rng.random((n_vertices,) * 2) < 0.15)
    local[5] = 0
    return {
        "region_mapping": rng.permutation(np.r_[np.arange(n_regions), extra]),
        "local_connectivity": local,
        "strength": 0.6,
    }
