"""The simulation itself: delayed coupling, plasticity and one step after another."""

import re
from dataclasses import dataclass

import numpy as np

from .expressions import evaluate, names_in
from .job import Job


@dataclass
class Trajectory:
    """Row n of each array belongs to t = n dt, from 0 to the last step."""

    states: np.ndarray  # [time, variable, node]
    inputs: np.ndarray  # [time, input, node]
    weights: list[np.ndarray]  # [time][edge]


def region_means(job: Job, x: np.ndarray) -> np.ndarray:
    """What regions send to each other. Without a surface, each region is one node."""
    return np.array([np.bincount(job.region, row) for row in x]) / np.bincount(job.region)


def coupling_inputs(job: Job, past: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """[input, node], from the regions' states so far, [time, variable, region]."""
    sent = [job.model.variables.index(name) for name in job.model.inputs.values()]
    then = np.maximum(len(past) - 1 - job.delay, 0)
    scope = dict(job.coupling)
    for k, variable in enumerate(sent):
        scope[f"xi_{k}"] = past[-1, variable, job.target]
        scope[f"xj_{k}"] = past[then, variable, job.source]
    combined = any(re.fullmatch(r"x[ij]_\d+", name) for name in names_in(job.pre))
    c = np.zeros((len(sent), job.n_nodes))
    for k in range(1 if combined else len(sent)):
        pre = evaluate(job.pre, scope | {"xi": scope[f"xi_{k}"], "xj": scope[f"xj_{k}"]})
        g = np.bincount(job.target, weight * pre, minlength=job.n_regions)
        c[k] = evaluate(job.post, job.coupling | {"g": g[job.region]})
    return c


def learnt(job: Job, weight: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The weights after one period's Hebbian change."""
    rule, scope = job.config["plasticity"], job.model.state_scope(x)
    pre, post = (evaluate(rule[side], scope) + np.zeros(job.n_nodes) for side in ("pre", "post"))
    decay, rate = (job.number("plasticity", key, 0.0) * rule["period"] for key in ("decay", "rate"))
    weight = (1 - decay) * weight + rate * post[job.target] * pre[job.source]
    limits = {"any": (-np.inf, np.inf), "positive": (0, np.inf), "negative": (-np.inf, 0)}
    return np.clip(weight, *limits[rule.get("sign", "any")])


def step(job: Job, x: np.ndarray, c: np.ndarray, s: np.ndarray, z: np.ndarray) -> np.ndarray:
    """x(n + 1), with coupling c, stimulus s and noise z held for the whole step."""
    dt, bounded = job.dt, job.model.bounded

    def f(state: np.ndarray) -> np.ndarray:
        return job.model.derivatives(state, c, job.local)

    k1 = f(x)
    match job.integrator:
        case "identity":
            return bounded(k1 + s + z)
        case "euler":
            return bounded(x + dt * (k1 + s) + z)
        case "heun":
            k2 = f(bounded(x + dt * (k1 + s) + z))
            return bounded(x + dt * (k1 + k2) / 2 + dt * s + z)
        case "rk4":
            k2 = f(bounded(x + dt / 2 * k1))
            k3 = f(bounded(x + dt / 2 * k2))
            k4 = f(bounded(x + dt * k3))
            return bounded(x + dt * (k1 + 2 * k2 + 2 * k3 + k4) / 6 + dt * s)
    raise ValueError(f"unknown integrator {job.integrator}")


def integrate(job: Job) -> Trajectory:
    history, stimulus, noise = job.history(), job.stimulus(), job.noise()
    multiplicative = job.config.get("noise", {}).get("multiplicative", False)
    learning_period = job.steps(job.config.get("plasticity", {}).get("period", 0.0))
    past = np.empty((len(history) + job.n_steps, history.shape[1], job.n_regions))
    past[: len(history)] = [region_means(job, row) for row in history]

    x, weight = history[-1], job.weight
    states, inputs, weights = [], [], []
    for n in range(job.n_steps + 1):
        if learning_period and n > 0 and n % learning_period == 0:
            weight = learnt(job, weight, x)
        c = coupling_inputs(job, past[: len(history) + n], weight)
        states.append(x)
        inputs.append(c)
        weights.append(weight)
        if n < job.n_steps:
            x = step(job, x, c, stimulus[n], noise[n] * x if multiplicative else noise[n])
            past[len(history) + n] = region_means(job, x)
    return Trajectory(np.array(states), np.array(inputs), weights)
