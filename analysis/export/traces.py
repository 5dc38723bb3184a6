"""The steps of a session with what the yoked models made of each."""

import pandas as pd

from analysis.models.bayes import JointBayes
from analysis.models.catalog import session_weights
from analysis.models.network import Network
from analysis.models.play import YokedPlayer
from analysis.models.training.value import prediction_error
from analysis.models.weights import load_weights
from analysis.session import Session

TRACES = {
    "bayes_p_safe": "The yoked Bayesian agent's probability that the phase is safe",
    "bayes_theta": "The yoked Bayesian agent's mean θ",
    "lstm_p_lick": "The yoked LSTM's probability of a lick",
    "bayes_threshold": "The P(safe) at which the yoked Bayesian agent would lick",
    "lstm_value": "The yoked LSTM critic's value, in rewards",
    "lstm_prediction_error": "The yoked LSTM critic's prediction error on arriving at the step, in rewards",
}


def steps_with_traces(session: Session) -> pd.DataFrame:
    """The LSTM is the one that ran beside the mouse, where the session has it."""
    protocol, steps = session.protocol, session.step_array
    weights = load_weights(session_weights(session.folder, protocol))
    bayes, lstm = (
        YokedPlayer(agent).hear(steps, session.rows.protocols)
        for agent in (JointBayes(protocol), Network(protocol, weights.arrays))
    )
    table = session.steps.assign(
        bayes_p_safe=bayes["p_safe"],
        bayes_theta=bayes["theta"],
        bayes_threshold=bayes["threshold"],
        lstm_p_lick=lstm["p_lick"],
        lstm_value=lstm["value"],
        lstm_prediction_error=prediction_error(weights, steps, lstm["value"]),
    )
    return table[["step", "trial", "onset_s", "phase", "cue", "theta", *TRACES, "block", "kept", "measured_onset_s"]]
