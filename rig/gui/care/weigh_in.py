"""The questions between pressing Start and a real session. On an ordinary day there is one, about the test drop."""

from datetime import date
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from rig.care import welfare
from rig.care.changes import set_status
from rig.care.days import Diary
from rig.care.subject import typed_number
from rig.gui import theme
from rig.gui.care.forms import Form

DROP_SEEN, DROP_LATER = "Yes, water came", "Not yet"
RESTRICT = "Restrict it from today, and run it"


def weigh_in(parent: QWidget, data: Path, subject: str, typed_weight: str, rig: str) -> bool:
    """Records the weight, and says whether the session may start. A mistake raises a UserError."""
    if queries := welfare.run_queries(data, subject):
        answers = [RESTRICT] * (Diary(data, subject).today().status == "free") + ["Run it"]
        answer = theme.choose(parent, "\n".join([*queries, "", "Is this the right mouse?"]), *answers)
        if answer is None:
            return False
        if answer == RESTRICT:
            set_status(data, [subject], "restricted", date.today())
    if typed_weight.strip() and not record_weight(parent, data, subject, typed_weight):
        return False
    try:
        welfare.fit_to_run(data, subject)
    except welfare.Underweight:
        if not ask_override(parent, data, subject):
            return False
    return not welfare.needs_test_drop(data, rig) or ask_test_drop(parent, data, rig)


def settled(parent: QWidget, queries: list[str], advice: str) -> bool:
    """Whether there is no query, or the user goes ahead."""
    return not queries or theme.confirm(parent, "\n".join([*dict.fromkeys(queries), "", advice]), "It is right")


def record_weight(parent: QWidget, data: Path, subject: str, typed: str, day: date | None = None) -> bool:
    weight_g = typed_number(typed, "g")
    if not settled(parent, welfare.weight_queries(data, subject, weight_g, day), "Check the scale and the mouse."):
        return False
    welfare.weigh(data, subject, weight_g, day)
    return True


def ask_override(parent: QWidget, data: Path, subject: str) -> bool:
    text = (
        f"{welfare.below_limit(Diary(data, subject).today())}\n\n"
        "An override lets it run today, and is printed in the vet's log. "
        "If the weight was mistyped, cancel, and correct the entry on the Mice page."
    )
    form = Form(
        parent,
        "Below the weight limit",
        text,
        "Record the override and run",
        lambda answers: welfare.override(data, subject, **answers),
    )
    form.line("person", "Who answers for it")
    form.line("reason", "Reason")
    return form.ask()


def ask_test_drop(parent: QWidget, data: Path, rig: str) -> bool:
    """False for Cancel."""
    question = (
        f"Have you seen a test drop come out of the spout of {rig} today?\n\n"
        "Until that is confirmed, here or on the Today page, its water does not count towards a mouse's daily minimum."
    )
    answer = theme.choose(parent, question, DROP_SEEN, DROP_LATER)
    if answer == DROP_SEEN:
        welfare.confirm_test_drop(data, rig)
    return answer is not None
