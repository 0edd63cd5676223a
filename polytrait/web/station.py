"""What each call does, apart from HTTP: the public API, with a log and a kiosk's narrower view."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import polytrait
from polytrait.errors import PolytraitError
from polytrait.pipeline.answers import Answer, TraitAnswer
from polytrait.pipeline.enrolment import Enrolment
from polytrait.reports.explanation import Shown
from polytrait.web.audit import Audit
from polytrait.web.guard import Role
from polytrait.web.uploads import Upload


@dataclass(frozen=True)
class ShownAnswer(Answer):
    pictures: Mapping[str, Sequence[Sequence[Shown]]] | None = None


@dataclass(frozen=True)
class Station:
    gallery: polytrait.Gallery
    audit: Audit
    fpir: float | None = None

    @contextmanager
    def _refusal_logged(self, event: str, role: Role) -> Iterator[None]:
        try:
            yield
        except PolytraitError:
            self.audit.record(event, role, "refused")
            raise

    def answer(self, upload: Upload, role: Role, pictures: bool, **options: Any) -> Answer:
        gallery, event = self.gallery, "identify" if upload.person is None else "verify"
        options["fpir"] = self.fpir if options["fpir"] is None else options["fpir"]
        with self._refusal_logged(event, role):
            aliases = gallery.aliases
            if pictures:
                explanation = gallery.explain(upload.samples, upload.person, **options)
                found: Answer = ShownAnswer(**vars(explanation.answer), pictures=explanation.pictures)
            elif upload.person is None:
                found = gallery.identify(upload.samples, **options)
            else:
                found = gallery.verify(upload.person, upload.samples, **options)
        if found.person is None:
            self.audit.record(event, role, "spoof" if _is_spoof(found) else "unknown")
        else:
            # They may have been enrolled, or removed, during the search.
            self.audit.record(
                event, role, "named", aliases.get(found.person) or gallery.aliases.get(found.person)
            )
        return found if role == "operator" else _for_kiosk(found)

    def enroll(self, upload: Upload, **options: bool) -> Enrolment:
        with self._refusal_logged("enroll", "operator"):
            done = polytrait.enroll(
                self.gallery.place,
                upload.person or "",
                upload.samples,
                liveness=self.gallery.detector,
                **options,
            )
        self.audit.record("enroll", "operator", "enrolled", done.alias)
        return done

    def remove(self, person: str) -> None:
        with self._refusal_logged("remove", "operator"):
            alias = polytrait.remove(self.gallery.place, person)
        self.audit.record("remove", "operator", "removed", alias)


def _is_spoof(answer: Answer) -> bool:
    return (answer.reason or "").startswith("spoof: ")


def _for_kiosk(answer: Answer) -> Answer:
    """Other people's names would tell a passer-by who is enrolled, and scores would guide a forger."""
    traits = {
        trait: TraitAnswer(quality=own.quality, problem=own.problem) for trait, own in answer.traits.items()
    }
    reason = answer.reason if _is_spoof(answer) or not answer.candidates else "not recognised"
    if answer.person is None:
        return replace(answer, confidence=None, reason=reason, candidates=[], traits=traits, groups={})
    return replace(answer, candidates=[], traits=traits, groups={})
