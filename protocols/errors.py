"""The errors that are the user's to mend."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in what the user gave. The message names the cause and the remedy."""

    exit_code = 2


class CheckFailed(UserError):
    """The rig is not fit for what was asked of it."""

    exit_code = 1


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid spelling that is closest to `word`."""
    return difflib.get_close_matches(word, list(valid), n=1, cutoff=0)[0]


def unknown(what: str, word: str, valid: Iterable[str]) -> UserError:
    names = list(valid)
    return UserError(
        f"There is no {what} '{word}'. Did you mean '{nearest(word, names)}'? Choose from: {', '.join(names)}."
    )
