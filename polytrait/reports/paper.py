"""The figures that Kundu and Sarker's text states (section 4.2). They are shares of right decisions."""

from dataclasses import dataclass

from polytrait.traits import TRAITS


@dataclass(frozen=True)
class Claim:
    text: str
    percent: float | None  # where a chart marks it


RECOGNITION_TIME = "under 1 s"

CLAIMS = {
    **dict.fromkeys(TRAITS, Claim("at least 90%", 90)),
    "right-finger": Claim("under 90%", None),
    **dict.fromkeys(("super-1", "super-2", "super-3"), Claim("at least 95%", 95)),
    "mega": Claim("98.89%", 98.89),
}


def stated(voter: str) -> str:
    return CLAIMS[voter].text if voter in CLAIMS else ""
