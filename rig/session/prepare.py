"""Checks and completes a request before any device is touched. The window and `cuerig run` both come here."""

from protocols.errors import UserError
from rig.care.welfare import fit_to_run
from rig.session.request import SessionRequest

MAX_SUBJECT_LETTERS = 60


def prepare(request: SessionRequest) -> SessionRequest:
    subject = request.subject.strip()
    if not (subject.isprintable() and 0 < len(subject) <= MAX_SUBJECT_LETTERS):
        raise UserError(f"The subject's name must have 1 to {MAX_SUBJECT_LETTERS} letters, on one line. Change it.")
    protocol = request.protocol
    if request.dry_run.lick_times_s is not None:
        protocol = protocol.changed(limits={"satiation_misses": 0})
    details = request.subject_details
    if not request.rig.simulated:
        today = fit_to_run(request.data, subject)
        subject, protocol, details = today.subject.id, today.subject.hearing(protocol), today.for_the_record
    completed = {"subject": subject, "protocol": protocol, "subject_details": details, "data": request.data.absolute()}
    return request.model_copy(update=completed)
