"""Every number of a report. The page and summary.json both show this."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.behaviour import statistics
from analysis.behaviour.cue_use import cue_use_of
from analysis.behaviour.dataset import Dataset
from analysis.behaviour.references import MODELS, NULLS, lstm_weights, play_model, play_nulls, with_references
from analysis.behaviour.trials import EXCLUSIONS, PLAIN
from analysis.measures import ThetaSummary
from analysis.models.weights import training_note

_MODEL_TRIALS_A_SESSION, _MOST_MODEL_TRIALS = 1500, 9000
_SIGNIFICANT = 0.05


@dataclass
class Results:
    trials: pd.DataFrame  # all of the mice's, with the optimum
    players: dict[str, pd.DataFrame]  # the baseline trials of the mice, and of the models and nulls in their blocks
    summary: dict[str, Any]


def analyse(dataset: Dataset) -> Results:
    trials = with_references(dataset)
    kept = trials[trials["excluded"] == ""]
    players = {"mouse": kept}
    if len(kept):
        count = min(_MODEL_TRIALS_A_SESSION * len(dataset.sessions), _MOST_MODEL_TRIALS)
        players |= {name: play_model(name, dataset, trials, count) for name in MODELS} | play_nulls(dataset, kept)
    subjects = sorted(set(dataset.sessions["subject"]))
    by_mouse = {name: _by_mouse(players[name]) for name in ("mouse", *NULLS) if len(kept)}
    excluded = trials["excluded"].value_counts()
    summary = {
        "scope": "session" if len(dataset.sessions) == 1 else "mouse" if len(subjects) == 1 else "cohort",
        "simulated": dataset.simulated,
        "subjects": subjects,
        "selection": dataset.selection._asdict(),
        "model_reaction_steps": sorted({each.steps(dataset.selection.reaction_s) for each in dataset.protocols}),
        "lstm_note": training_note(lstm_weights(dataset), dataset.usual_protocol(kept)) if len(kept) else "",
        "trials": len(trials),
        "trials_analysed": len(kept),
        "trials_by_protocol": dict(Counter(dataset.protocols[index].name for index in kept["protocol"])),
        "excluded": {reason: int(excluded.get(reason, 0)) for reason in EXCLUSIONS},
        "skipped": [each._asdict() for each in dataset.skipped],
        "outcomes": {name: int((kept["outcome"] == name).sum()) for name in ("rewarded", "premature", "miss")},
        "by_theta": _by_theta(players),
        "share_of_optimum": _shares(players),
        "mice": [
            {"subject": subject, "sessions": own["session"].nunique(), "trials": len(own)}
            | {name: table.loc[str(subject)].to_dict() for name, table in by_mouse.items()}
            for subject, own in kept.groupby("subject")
        ],
        "tests": _tests(by_mouse) if by_mouse else {},
        "conditions": _conditions(trials),
        "sessions": _sessions(dataset, trials),
    }
    return Results(trials, players, summary)


def _by_mouse(trials: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({subject: statistics.measures_of(own) for subject, own in trials.groupby("subject")}).T


def _tests(by_mouse: dict[str, pd.DataFrame]) -> dict[str, Any]:
    tests = {}
    for measure, values in by_mouse["mouse"].items():
        against = {name: statistics.wilcoxon(values - by_mouse[name][measure]) for name in NULLS}
        tests[str(measure)] = {
            "mice": int(values.count()),
            # A null is played many times over, so it may have a value where its mouse has too few trials for one.
            "means": {name: float(table[measure][values.notna()].mean()) for name, table in by_mouse.items()},
            "against": {name: test._asdict() for name, test in against.items()},
            "above_both_nulls": all(t.p_value < _SIGNIFICANT and t.median_difference > 0 for t in against.values()),
        }
    tests["first_trial_gain"]["early_against_late"] = statistics.wilcoxon(
        by_mouse["mouse"]["first_trial_gain"]
    )._asdict()
    return tests


def _by_theta(players: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """Means of each mouse's mean."""
    kept = players["mouse"]
    timed = kept["steps"].notna()
    rates = pd.DataFrame(
        [each for _, own in kept[timed].groupby("subject") for each in statistics.theta_summaries(own)],
        columns=list(ThetaSummary._fields),
    )
    columns = ["best_wait_steps", "wait_steps", "decided_wait_steps", "p_reward", "optimal_rate", "fixed_rate"]
    table = kept.assign(p_reward=kept["outcome"] == "rewarded").groupby(["theta", "subject"])[columns].mean()
    table = table.groupby("theta").mean()
    table.insert(0, "trials", kept["theta"].value_counts())
    table["reward_rate"] = rates.groupby("theta")["reward_rate"].mean().astype(float)
    for name, trials in players.items():
        if name != "mouse":
            table[f"{name}_wait_steps"] = (
                trials.groupby(["theta", "subject"])["wait_steps"].mean().groupby("theta").mean()
            )
    return _records(table.reset_index())


def _shares(players: dict[str, pd.DataFrame]) -> dict[str, float]:
    def across_mice(name: str, rate_column: str = "") -> float:
        shares = [statistics.share_of_optimum(own, rate_column) for _, own in players[name].groupby("subject")]
        return float(pd.Series(shares, dtype=float).mean())

    return {name: across_mice(name) for name in players} | {"fixed": across_mice("mouse", "fixed_rate")}


def _conditions(trials: pd.DataFrame) -> list[dict[str, Any]]:
    """Stimulated, probe and aided trials, each against the plain ones of its own session and θ.

    A late trigger can only affect the next trial, so that gets a row too.
    """
    reason, plain = trials["excluded"], trials["excluded"].isin(PLAIN)
    before = trials.groupby(["subject", "session"])["excluded"].shift()
    condition = reason.where(reason.isin(["aided", "stim", "sham", "probe"]))
    condition = condition.mask(plain & before.isin(["stim", "sham"]), "trial after " + before)
    if condition.isna().all():
        return []
    values = trials[["wait_steps"]].assign(p_reward=(trials["outcome"] == "rewarded").astype(float))
    baseline = values[plain].reindex(values.index).groupby([trials[each] for each in ("subject", "session", "theta")])
    each_mouse = values.join(baseline.transform("mean").add_prefix("baseline_")).groupby(
        [trials["theta"], condition.rename("condition"), trials["subject"]]
    )
    counts = each_mouse.size().groupby(["theta", "condition"]).agg(mice="size", trials="sum")
    return _records(counts.join(each_mouse.mean().groupby(["theta", "condition"]).mean()).reset_index())


def _sessions(dataset: Dataset, trials: pd.DataFrame) -> list[dict[str, Any]]:
    """A row for each session, shaping included: the learning curves and the quality control."""
    rows = {}
    for key, own in trials[trials["excluded"].isin(PLAIN)].groupby(["subject", "session"]):
        use = cue_use_of(own, dataset.protocols)
        rows[key] = {
            "trials_analysed": int((own["excluded"] == "").sum()),
            "p_reward": float(np.mean(own["outcome"] == "rewarded")),
            "share_of_optimum": statistics.share_of_optimum(own),
            "wait_slope": float(statistics.slopes(own, ["theta"])[0]),
            "cue_use": use.effect if use.licks else math.nan,
            "cue_use_p_value": use.p_value if use.licks else math.nan,
        }
    unknown = dict.fromkeys(("p_reward", "share_of_optimum", "wait_slope", "cue_use", "cue_use_p_value"), math.nan)
    sessions = _records(dataset.sessions.sort_values(["subject", "session"]))
    return [each | rows.get((each["subject"], each["session"]), unknown | {"trials_analysed": 0}) for each in sessions]


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [{str(name): value for name, value in row.items()} for row in table.to_dict("records")]
