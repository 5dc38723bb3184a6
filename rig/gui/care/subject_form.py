"""Dialogs that change the register: a mouse's details and status, an import, and the lab's rules."""

from datetime import date
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QFileDialog, QWidget

from protocols.settings import validated
from rig.care import changes
from rig.care.history import History
from rig.care.lab import Lab, load_lab, save_lab
from rig.care.register import Register
from rig.care.shaping import curriculum_of
from rig.care.subject import STATUS_TITLES, Subject, subject_from, typed_date, typed_number
from rig.care.wording import listed
from rig.gui.care.forms import Answers, Form

_TONES = {"high": "The high tone", "low": "The low tone"}
_LAB_NUMBERS = {
    "weight_limit_percent": ("Weight limit (% of baseline)", "%"),
    "min_water_ml": ("Least water in a day (ml)", "ml"),
    "early_stop_ml": ("A stop in licking is early below (ml)", "ml"),
    "query_change_percent": ("Query a change of weight above (%)", "%"),
}


def add_mouse(parent: QWidget, data: Path) -> str | None:
    """The new mouse's ID; None for Cancel."""
    added: list[Subject] = []

    def save(answers: Answers) -> None:
        added.append(Register(data).add(subject_from(_details(answers))))

    form = Form(parent, "Add a mouse", "A mouse needs a baseline weight before it can be run.", "Add", save)
    form.line("id", "ID")
    _add_details(form, Subject(id="new"), {"": "Balance it across the mice"} | _TONES)
    form.choice("status", "Status", {key: STATUS_TITLES[key] for key in ("restricted", "free")})
    return added[0].id if form.ask() else None


def edit_mouse(parent: QWidget, data: Path, name: str) -> bool:
    def save(answers: Answers) -> None:
        since, person, reason = typed_date(answers.pop("since")), answers.pop("person"), answers.pop("reason")
        changes.edit(data, name, since, person, reason, **_details(answers))

    register = Register(data)
    subject = register.subject(name)
    trained = " It has been trained with its go tone: changing that reverses its task." * bool(
        History(register, subject.id).runs
    )
    text = (
        f"Changes to {subject.id} are written in its log. Earlier days keep their baseline and implant: to correct a "
        f"mistyped one, give the first day that it was wrong.{trained}"
    )
    form = Form(parent, "Edit a mouse", text, "Save", save)
    _add_details(form, subject, _TONES)
    form.line("since", "Baseline and implant from", date.today())
    form.line("reason", "Reason", hint="needed if the weight limit goes down")
    form.line("person", "Your name")
    return form.ask()


def change_status(parent: QWidget, data: Path, *names: str) -> None:
    def save(answers: Answers) -> None:
        since, until = typed_date(answers["since"]), typed_date(answers["until"]) if answers["until"] else None
        changes.set_status(data, list(names), answers["status"], since, until, answers["person"], answers["reason"])

    text = (
        f"For {listed(names)}.\n\nA mouse on free water is owed no top-up. For a weekend, give the last day with the "
        "bottle, and restriction comes back by itself. Retire a mouse that has died or left the study."
    )
    form = Form(parent, "Status", text, "Save", save)
    form.choice("status", "Status", STATUS_TITLES)
    form.line("since", "From", date.today())
    form.line("until", "Last day of free water", hint="until it is changed")
    form.line("reason", "Reason", hint="needed to retire a mouse")
    form.line("person", "Your name")
    form.ask()


def choose_sheet(parent: QWidget) -> tuple[Path, Any] | None:
    """A spreadsheet, and the order of day and month in it."""
    chosen: list[Answers] = []
    text = (
        "A CSV or Excel file with a column of dates and a column of weights for each mouse; or with headings such as "
        "mouse, date, weight, water, top-up, sex, birth date, strain, baseline and implant; or with a sheet for each "
        "mouse. Importing a file again adds only what is new."
    )
    form = Form(parent, "Import a spreadsheet", text, "Import", chosen.append)
    form.line("file", "File", browse=lambda: _pick_file(form, "Spreadsheets (*.csv *.tsv *.txt *.xlsx)"))
    orders = {"": "Tell me if there are any", "day-first": "1 February", "month-first": "January 2"}
    form.choice("order", "Dates like 01/02/2024", orders)
    return (
        (Path(chosen[0]["file"].strip('"')), chosen[0]["order"] or None) if form.ask() and chosen[0]["file"] else None
    )


def edit_lab(parent: QWidget, data: Path) -> bool:
    def save(answers: Answers) -> None:
        numbers = {key: typed_number(answers[key], unit) for key, (_, unit) in _LAB_NUMBERS.items()}
        changed = validated(Lab, {key: text.strip('"') for key, text in answers.items()} | numbers, "Lab settings")
        curriculum_of(data, changed)
        save_lab(data, changed)

    lab = load_lab(data)
    form = Form(
        parent, "Lab settings", "Set the limits to those of your licence. They hold for every mouse.", "Save", save
    )
    for key, (title, _) in _LAB_NUMBERS.items():
        form.line(key, title, getattr(lab, key))
    form.line("curriculum", "Curriculum", lab.curriculum, "shaping", lambda: _pick_file(form, "Curricula (*.toml)"))
    form.line(
        "copy_folder",
        "Copy finished sessions to",
        lab.copy_folder,
        "no copy",
        lambda: QFileDialog.getExistingDirectory(form),
    )
    return form.ask()


def _pick_file(parent: QWidget, kinds: str) -> str:
    return QFileDialog.getOpenFileName(parent, filter=kinds)[0]


def _add_details(form: Form, subject: Subject, tones: dict[str, str]) -> None:
    form.choice("sex", "Sex", {"unknown": "Not given", "female": "Female", "male": "Male"}, subject.sex)
    form.line("birth_date", "Birth date", subject.birth_date, "2024-02-13")
    form.line("strain", "Strain", subject.strain)
    form.line("baseline_g", "Baseline weight (g)", subject.baseline_g, "on free water, without the implant")
    form.line("implant_g", "Implant weight (g)", subject.implant_g or None, "taken off every weighing")
    form.choice("go_tone", "Go is", tones, subject.go_tone)


def _details(answers: Answers) -> dict[str, Any]:
    return {key: text or ("" if key == "id" else Subject.model_fields[key].default) for key, text in answers.items()}
