"""One colour for each player and outcome, in the window and in reports.

The hues follow Okabe and Ito's colour-blind-safe set, at a lightness that reads on both dark and white.
"""

PLAYERS = {
    "mouse": "#E69F00",
    "bayes": "#3BA3E3",
    "lstm": "#CC79A7",
    "rnn": "#A6577F",
    "naive": "#1FB5A5",
    "diffusion": "#8A78F0",
    "fixed": "#A8A432",
    "oracle": "#8C949E",
}
OTHER_PLAYER = "#B98560"
OUTCOMES = {"rewarded": "#00A97A", "premature": "#E0601A", "miss": "#A3ABB5", "aborted": "#6C7684"}

_TITLES = {"lstm": "LSTM", "rnn": "RNN", "naive": "Naive Bayes", "fixed": "Fixed wait"}


def player_colour(name: str) -> str:
    return PLAYERS.get(name, OTHER_PLAYER)


def player_title(name: str) -> str:
    """The name in a legend."""
    return _TITLES.get(name, name[:1].upper() + name[1:])
