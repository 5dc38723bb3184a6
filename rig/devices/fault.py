"""Something that makes it unsafe or pointless to go on."""

from protocols.errors import CheckFailed


class Fault(CheckFailed):
    """`message` gives the cause, then the remedy. Trials scored after `since_s` are void."""

    def __init__(self, device: str, message: str, since_s: float | None = None) -> None:
        super().__init__(message)
        self.device, self.since_s = device, since_s
