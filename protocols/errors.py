"""The one error that is the user's to mend."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in what the user gave. The message names the cause and the remedy."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid spelling that is closest to `word`."""
    return difflib.get_close_matches(word, list(valid), n=1, cutoff=0)[0]


def unknown(what: str, word: str, valid: Iterable[str]) -> UserError:
    names = list(valid)
    return UserError(
        f"There is no {what} '{word}'. Did you mean '{nearest(word, names)}'? Choose from: {', '.join(names)}."
    )
