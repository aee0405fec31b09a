"""Assesses one film: its findings, its checks, how serious it is and whether it is decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from weldwatch.assessment.advice import Advice
from weldwatch.assessment.advising import advise, missing_for_advice
from weldwatch.assessment.belts import shown_twice_mm
from weldwatch.assessment.checks import failed_checks
from weldwatch.assessment.evidence import Concern, Evidence, RecordedFilm
from weldwatch.assessment.findings import Finding
from weldwatch.assessment.seriousness import Seriousness
from weldwatch.assessment.standing import Standing, accepted_as, concerns_of, is_decided
from weldwatch.domain import Kind, ReviewState, Status, gravest
from weldwatch.reasons import Reason, in_words


@dataclass(frozen=True, kw_only=True)
class FilmAssessment:
    evidence: Evidence
    findings: list[Finding]
    reasons: tuple[Reason, ...]
    """Why it fails its checks."""
    standing: Standing
    concerns: frozenset[Concern]
    """What an acceptance would cover."""
    proposed_by: str | None
    """Whose acceptance waits for a second person. Like any acceptance, it lapses with a new concern."""
    seriousness: Seriousness | None
    """None if no flaw stands, as is `worst_kind`."""
    worst_kind: Kind | None
    worst_kind_advice: Advice | None
    worst_kind_confirmed: bool
    advice: Advice | None
    """The worst among its findings."""
    advice_kind: Kind | None
    """The gravest kind that has that advice."""
    no_advice: tuple[Reason, ...]
    seam_length_mm: float | None


def assess(evidence: Evidence, joint_films: Sequence[Evidence] | None = ()) -> FilmAssessment:
    """Works out all that is said of a film.

    `joint_films` are those of the same joint, or None where it has too many to read.
    """
    film = evidence.film
    rulings = advise(evidence, joint_films)
    findings = [Finding.of(each, evidence, rulings.get(each.id)) for each in film.indications]
    flaws = [each for each in findings if each.stands]
    reasons = failed_checks(evidence)

    status = Status.NOT_EVALUABLE if reasons and film.status is Status.CLEAR else film.status
    standing = Standing(Status.SUSPECT if flaws else status, in_words(reasons), film.review.disposition, decided=False)
    doubts = [each.code for each in reasons if each not in film.reasons]
    doubts += film.review.answers.denied(evidence.technique)
    if evidence.identity.overrules_lead:
        # Not even a first joint takes over an acceptance, if the film denies it.
        doubts.append(f"filed as {evidence.identity.joint_key}")
    concerns = concerns_of(findings, standing.is_fully_evaluated, doubts)

    # Beside a flaw that stands, the advice on a minor pore counts too.
    weighed = [each for each in findings if each.stands or each.ruling]
    worst_kind = gravest(*(each.gravest_kind for each in flaws)) if flaws else None
    of_worst_kind = [each for each in weighed if each.gravest_kind is worst_kind]
    advice, advice_kind = _worst_advice(weighed)
    return FilmAssessment(
        evidence=evidence,
        findings=findings,
        reasons=reasons,
        standing=standing._replace(decided=is_decided(film.review, concerns, evidence.identity)),
        concerns=concerns | accepted_as(evidence.identity),
        proposed_by=film.review.proposed_by if concerns <= film.review.proposed_with else None,
        seriousness=min(each.seriousness for each in weighed) if flaws else None,
        worst_kind=worst_kind,
        worst_kind_advice=advice if advice_kind is worst_kind else _worst_advice(of_worst_kind)[0],
        worst_kind_confirmed=any(each.review is ReviewState.CONFIRMED for each in of_worst_kind),
        advice=advice,
        advice_kind=advice_kind,
        no_advice=missing_for_advice(evidence),
        seam_length_mm=_seam_length(film),
    )


def _worst_advice(findings: Sequence[Finding]) -> tuple[Advice, Kind] | tuple[None, None]:
    if not any(each.ruling for each in findings):
        return None, None
    # A flaw on a page with no scale is not cleared by the other pages.
    advised = [(each.advice or Advice.NEEDS_PERSON, each.gravest_kind) for each in findings]
    worst = min((advice for advice, _ in advised), key=lambda advice: advice.rank)
    return worst, gravest(*(kind for advice, kind in advised if advice is worst))


def _seam_length(film: RecordedFilm) -> float | None:
    total = 0.0
    for page in film.pages:
        scale = film.scale_of(page)
        if not scale and page.seam_length_px:
            return None
        total += page.seam_length_px * (scale or 0)
    return round(total - shown_twice_mm(film.pages), 1) or None
