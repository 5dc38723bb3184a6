"""Dialogs that add to a mouse's log: a weight, a top-up, a check of the spout, a note, a correction."""

from datetime import date
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from protocols.errors import UserError
from rig.care import welfare, wording
from rig.care.days import Diary
from rig.care.register import Entry, Logged
from rig.care.subject import typed_date, typed_number
from rig.gui import theme
from rig.gui.care.forms import Answers, Form
from rig.gui.care.weigh_in import record_weight, settled

CAME, BLOCKED = "Water came", "It was blocked"
_STRIKABLE_ENTRIES = 200


def check_spout(parent: QWidget, data: Path, name: str, day: date | None = None) -> None:
    then = Diary(data, name).on(day or date.today())
    if not then.sessions:
        raise UserError(f"{name} had no session on {then.day}. For another day, select its row on the Mice page.")
    for each in then.to_check:
        doubt = f"{name}: {wording.doubt(each)}.\n\n" if each.doubt else ""
        test = f"Give a test drop on {each.run.rig}. Does water come? If you had to clear the spout, it was blocked."
        question = test if then.day == date.today() else f"What did the check of {each.run.rig} find on {then.day}?"
        if answer := theme.choose(
            parent, f"{doubt}A blocked spout looks like a sated mouse. {question}", CAME, BLOCKED
        ):
            welfare.confirm_water(data, name, each.run.name, answer == CAME)


def give_top_up(parent: QWidget, data: Path, *names: str, day: date | None = None) -> None:
    def save(answers: Answers) -> None:
        when, typed = typed_date(answers["day"]), answers["ml"]
        if typed or len(names) == 1:
            given_ml = dict.fromkeys(names, typed_number(typed, "ml"))
        elif not (given_ml := {name: ml for name in names if (ml := Diary(data, name).on(when).owed_ml)}):
            raise UserError(f"None of them is owed water for {when}. Type the amount.")
        queries = [each for name, ml in given_ml.items() for each in welfare.top_up_queries(data, name, ml, when)]
        if not settled(form, queries, "Check the amount, the mouse and the day."):
            raise UserError("The water was not recorded.")
        for name, water_ml in given_ml.items():
            welfare.top_up(data, name, water_ml, when)

    days = [Diary(data, name).on(day or date.today()) for name in names]
    if len(days) == 1:
        text = wording.owed(days[0])
    else:
        owed = [f"{each.subject.id}\N{NBSP}{each.owed_ml:.2f}\N{NBSP}ml" for each in days]
        text = f"Owed for {days[0].day}: {wording.listed(owed)}."
    form = Form(parent, "Top-up", f"{text} Record it once it is given.", "It has been given", save)
    if len(days) == 1:
        form.line("ml", "Water (ml)", days[0].owed_ml or None)
    else:
        form.line("ml", "Water for each (ml)", hint="what each is owed for that day")
    form.line("day", "Day", days[0].day)
    form.ask()


def weigh(parent: QWidget, data: Path, *names: str, day: date | None = None) -> None:
    """One after another, until Cancel. Each starts from the day that was typed for the one before."""
    when = day or date.today()

    def save(answers: Answers) -> None:
        nonlocal when
        when = typed_date(answers["day"])
        if not record_weight(form, data, name, answers["weight"], when):
            raise UserError("The weight was not recorded. Type it again.")

    for name in names:
        last = Diary(data, name).last_weighed(when)
        text = f"{name} weighed {last.weight_g:g} g on {last.day}." if last else f"{name} has not been weighed before."
        form = Form(parent, f"Weigh {name}", text, "Record", save)
        form.line("weight", f"{name}'s weight (g)", hint="with its implant")
        form.line("day", "Day", when)
        if not form.ask():
            return
        if (then := Diary(data, name).on(when)).underweight:
            stop = Form(parent, "Below the weight limit", welfare.below_limit(then), "Understood", lambda _: None)
            stop.cancel.hide()
            stop.done_button.setDefault(False)  # the next weight and its Enter must not dismiss it unread
            stop.ask()


def add_note(parent: QWidget, data: Path, name: str, day: date | None = None) -> None:
    def save(answers: Answers) -> None:
        welfare.note(data, name, answers["text"], typed_date(answers["day"]), answers["person"])

    text = f"A remark on {name}, such as a health check. It is printed in the vet's log."
    form = Form(parent, "Note", text, "Add", save)
    form.line("text", "Note")
    form.line("day", "Day", day or date.today())
    form.line("person", "Your name")
    form.ask()


def correct(parent: QWidget, data: Path, name: str, day: date | None = None) -> None:
    """Strikes an entry out, and for a weight or a top-up goes on to ask for the right one."""
    struck = []

    def save(answers: Answers) -> None:
        if not answers["entry"]:
            raise UserError("Choose the entry.")
        welfare.strike_out(data, name, answers["entry"], answers["reason"], answers["person"])
        struck.append(entries[answers["entry"]])

    entries = {key: each for key, each in welfare.strikable(Diary(data, name)).items() if day in (None, each.day)}
    if not entries:
        raise UserError(f"{name} has no entry to correct{f' on {day}' if day else ''}.")
    text = (
        f"A wrong entry stays in {name}'s log, and no longer counts. So does a session that was run with another "
        "mouse. For a weight or a top-up you are then asked for the right one: cancel if there is none."
    )
    form = Form(parent, "Correct an entry", text, "Strike it out", save)
    newest = list(entries.items())[::-1][:_STRIKABLE_ENTRIES]
    titles = {key: f"{each.day}  {wording.describe(each)[:50]}" for key, each in newest}
    form.choice("entry", "Entry", {"": "Choose the wrong one"} | titles)
    form.line("reason", "Why it is wrong")
    form.line("person", "Your name")
    if form.ask() and isinstance(entry := struck[0], Entry) and entry.kind in (Logged.WEIGHT, Logged.TOP_UP):
        (weigh if entry.kind == Logged.WEIGHT else give_top_up)(parent, data, name, day=entry.day)
