"""Dialogs that add to a mouse's log: a weight, a top-up, a check of the spout, a note, a correction."""

from pathlib import Path

from PyQt6.QtWidgets import QWidget

from protocols.errors import UserError
from rig.care import welfare, wording
from rig.care.days import Diary
from rig.care.register import Logged, standing
from rig.care.subject import typed_date, typed_number
from rig.gui import theme
from rig.gui.care.forms import Answers, Form
from rig.gui.care.weigh_in import record_weight

CAME, BLOCKED = "Water came", "It was blocked"
_STRIKABLE_ENTRIES = 200


def after_session(parent: QWidget, data: Path, name: str) -> None:
    """What is due when a real session has ended."""
    if Diary(data, name).today().unconfirmed_ml:
        check_spout(parent, data, name)
    if Diary(data, name).today().owed_ml:
        give_top_up(parent, data, name, unasked=True)


def check_spout(parent: QWidget, data: Path, name: str) -> None:
    """Asks about each of today's doubted sessions, or else about the last one."""
    sessions = Diary(data, name).today().sessions
    if not sessions:
        raise UserError(f"{name} has had no session today, so there is no water to confirm.")
    for each in [each for each in sessions if each.open] or sessions[-1:]:
        doubt = f"{name}: {wording.doubt(each)}.\n\n" if each.doubt else ""
        question = (
            f"{doubt}A blocked spout looks like a sated mouse. Give a test drop on {each.run.rig}. Does water come?"
        )
        if answer := theme.choose(parent, question, CAME, BLOCKED):
            welfare.confirm_water(data, name, each.run.name, answer == CAME)


def give_top_up(parent: QWidget, data: Path, name: str, unasked: bool = False) -> None:
    def save(answers: Answers) -> None:
        welfare.top_up(data, name, typed_number(answers["ml"], "ml"), typed_date(answers["day"]))

    today = Diary(data, name).today()
    text = (
        f"{name} has had {today.water_ml:.2f} ml today, and is owed {today.owed_ml:.2f} ml. Record it once it is given."
    )
    form = Form(parent, "Top-up", text, "It has been given", save)
    form.line("ml", "Water (ml)", today.owed_ml or None)
    form.line("day", "Day", today.day)
    if unasked:  # an Enter meant for another box must not record water that nobody gave
        form.cancel.setText("Later")
        form.cancel.setDefault(True)
    form.ask()


def weigh(parent: QWidget, data: Path, name: str) -> None:
    def save(answers: Answers) -> None:
        if not record_weight(form, data, name, answers["weight"], typed_date(answers["day"])):
            raise UserError("The weight was not recorded. Type it again.")

    diary = Diary(data, name)
    last = diary.last_weighed()
    text = f"{name} weighed {last.weight_g:g} g on {last.day}." if last else f"{name} has not been weighed before."
    form = Form(parent, "Weigh", text, "Record", save)
    form.line("weight", "Weight (g)", hint="with its implant")
    form.line("day", "Day", diary.today().day)
    if form.ask() and (today := Diary(data, name).today()).underweight:
        theme.choose(parent, welfare.below_limit(today), "Understood")


def add_note(parent: QWidget, data: Path, name: str) -> None:
    text = f"A remark on {name}, such as a health check. It is printed in the vet's log."
    form = Form(
        parent, "Note", text, "Add", lambda answers: welfare.note(data, name, answers["text"], person=answers["person"])
    )
    form.line("text", "Note")
    form.line("person", "Your name")
    form.ask()


def strike_out(parent: QWidget, data: Path, name: str) -> None:
    def save(answers: Answers) -> None:
        welfare.strike_out(data, name, int(answers["entry"]), answers["reason"], answers["person"])

    entries = [each for each in standing(Diary(data, name).entries) if each.kind not in (Logged.STATUS, Logged.EDIT)]
    if not entries:
        raise UserError(f"{name} has no entry to strike out.")
    form = Form(
        parent, "Strike out an entry", "The entry stays in the log, and no longer counts.", "Strike it out", save
    )
    newest = entries[::-1][:_STRIKABLE_ENTRIES]
    form.choice("entry", "Entry", {str(each.number): f"{each.day}  {wording.describe(each)[:60]}" for each in newest})
    form.line("reason", "Why it is wrong")
    form.line("person", "Your name")
    form.ask()
