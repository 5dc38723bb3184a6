"""The diffusion model: Eq. 3 against numerical integration, and the blocking and sequential effects."""

import numpy as np
from scipy import integrate, stats

from analysis.colours import PLAYERS
from analysis.models import diffusion
from analysis.pages.figures import new_figure
from analysis.reproduce.findings import Claim, Section, Study, listed

_CONDITIONS = ("pure", "mixed", "after easy", "after hard")
_REFERENCE_MS = {"easy": (280, 352, 341, 362), "hard": (784, 636, 615, 656)}
_REFERENCE_ERRORS = {"easy": (0.05, 0.02), "hard": (0.05, 0.10)}


def blocking(study: Study) -> Section:
    found = diffusion.blocking_effect(study.sizes.diffusion_trials, study.seed)
    figure, (times, errors) = new_figure(1, 2)
    claims, mean_ms = [_equation_3()], {}
    for kind, colour in (("easy", PLAYERS["diffusion"]), ("hard", PLAYERS["mouse"])):
        mean_ms[kind] = np.array([1000 * found[kind, each]["time_s"].mean() for each in _CONDITIONS])
        wrong = np.array([1 - found[kind, each]["correct"].mean() for each in _CONDITIONS])
        times.plot(_CONDITIONS, mean_ms[kind], "o", color=colour, label=kind.capitalize(), markersize=6)
        times.plot(_CONDITIONS, _REFERENCE_MS[kind], "k_", markersize=16, label="Reference" if kind == "hard" else None)
        errors.plot(_CONDITIONS, 100 * wrong, "o", color=colour, markersize=6)
        errors.plot(_CONDITIONS[:2], 100 * np.array(_REFERENCE_ERRORS[kind]), "k_", markersize=16)
        claims += [
            Claim(
                f"Times of {kind} trials: {', '.join(_CONDITIONS)}",
                f"{listed(_REFERENCE_MS[kind], 'd')} ms, within 5%",
                f"{listed(mean_ms[kind], '.0f')} ms",
                np.allclose(mean_ms[kind], _REFERENCE_MS[kind], rtol=0.05),
            ),
            Claim(
                f"Errors on {kind} trials: pure, mixed",
                f"{listed(_REFERENCE_ERRORS[kind], '.0%')}, within 1.5 points",
                listed(wrong[:2], ".1%"),
                np.allclose(wrong[:2], _REFERENCE_ERRORS[kind], atol=0.015),
            ),
        ]
    times.set(ylabel="Response time (ms)", ylim=(0, None), xlim=(-0.5, 3.5))
    errors.set(ylabel="Errors (%)", ylim=(0, None), xlim=(-0.5, 3.5))
    times.legend(ncols=3, loc="lower center")
    mixing, after = ([each[later] - each[later - 1] for each in mean_ms.values()] for later in (1, 3))
    claims += [
        Claim(
            "Mixing slows easy trials and speeds hard ones",
            "+, −",
            f"{listed(mixing, '+.0f')} ms",
            mixing[0] > 0 > mixing[1],
        ),
        Claim("Both are slower after a hard trial", "+, +", f"{listed(after, '+.0f')} ms", min(after) > 0),
    ]
    method = f"N = 10, σ = 1, threshold 0.95, q = 0.05, drifts 5 and 3; {study.sizes.diffusion_trials:,} trials each."
    return Section("The blocking effect", method, figure, claims)


def _equation_3() -> Claim:
    changes, time_s, mean, spread = (0.9, 0.1, -0.4, 0.5), 0.5, 1.5, 0.6
    drifts = np.linspace(mean - 10 * spread, mean + 10 * spread, 2001)
    likelihoods = [np.exp(diffusion.drift_log_likelihood(drifts, change, time_s, 1.0)) for change in changes]
    evidence = integrate.simpson(np.array(likelihoods) * stats.norm.pdf(drifts, mean, spread), x=drifts)
    integrated, closed = (
        evidence / evidence.sum(),
        diffusion.posterior(changes, time_s, diffusion.Prior(mean, spread**2), 1.0),
    )
    holds = np.allclose(closed, integrated, rtol=0, atol=1e-9)
    return Claim(
        "Eq. 3 equals Eq. 2 integrated over the prior", listed(integrated, ".6f"), listed(closed, ".6f"), holds
    )
