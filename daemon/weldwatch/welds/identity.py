"""Decides which joint a film shows: by a person's word, a pattern, DICONDE tags, its name or its lead letters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from weldwatch.domain import FilmTags
from weldwatch.reasons import Reason, Why, some_of
from weldwatch.welds.lettering import Lead
from weldwatch.welds.names import (
    leading_names,
    name_key,
    of_one_series,
    split_joint,
    split_segment,
    tidy_suffix,
    unsigned,
)
from weldwatch.welds.patterns import read_path
from weldwatch.welds.weld import Weld

Log = Mapping[str, Sequence[Weld]]
"""Welds by the key of their joint."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """The joint that a film shows, how that was told, and its logged weld or the reason why it has none."""

    by: str | None = None
    project: str | None = None
    line: str | None = None
    joint: str | None = None
    segment: str | None = None
    exposure: str | None = None
    weld: Weld | None = None
    unmatched: Reason | None = None
    conflict: str | None = None
    """The joint that the lead letters spell, where the film is filed under another."""
    is_lettered: bool = False
    """The lead letters were read, and spell this joint."""
    overrules_lead: bool = False
    """A person gave this joint, and the lead letters spell another."""

    @cached_property
    def joint_key(self) -> str:
        return name_key(self.joint)


@dataclass(frozen=True, kw_only=True)
class Clues:
    """A film's path, its tags, its lead letters and what a person has entered: everything that can name its joint."""

    relative_path: str
    patterns: tuple[str, ...] = ()
    tags: FilmTags = FilmTags()
    lead: Lead = Lead()
    leads_of_pages: tuple[Lead, ...] = ()
    """The same page by page, where the file has several."""
    part: int | None = None
    """Which of its picture's films it is, where there are several."""
    leads_beside: tuple[Lead, ...] = ()
    """Those of the picture's other films on which anything was read."""
    given_line: str | None = None
    given_joint: str | None = None
    given_segment: str | None = None

    @cached_property
    def joint_keys(self) -> set[str]:
        """Lists the joints whose log rows `identify` needs."""
        given = name_key(split_joint(self.given_joint or "")[0])
        lettered = (key for lead in (self.lead, *self.leads_beside) for key in lead.joint_keys)
        return {given, *lettered, *self.named_keys} - {""}

    @cached_property
    def named_keys(self) -> set[str]:
        """The joints that its path and its tags may name."""
        return {each.joint_key for each in (self._by_pattern, *self._by_tags, *self._by_name) if each}

    def identify(self, log: Log) -> Identity:
        found = self._without_a_person(log)
        if self.given_joint:
            found = self._as_given(self.given_joint, found, log)
            found = replace(found, overrules_lead=bool(found.joint) and _denies(self.lead, found))
        return replace(found, is_lettered=not found.conflict and self.lead.spells(found.joint_key))

    def _as_given(self, name: str, found: Identity, log: Log) -> Identity:
        joint, suffix = split_joint(name)
        given = Identity(
            by="person",
            project=self._by_pattern.project if self._by_pattern else None,
            line=self.given_line or (self._by_pattern.line if self._by_pattern else None),
            joint=joint,
            segment=self.given_segment or found.segment,
            exposure=suffix or found.exposure or self._suffix_of(name_key(joint)),
        )
        return self._look_up([given], log) or _unlogged(given)

    def _without_a_person(self, log: Log) -> Identity:
        """Sets what the file is called beside what the film says."""
        filed, lettered = self._as_filed(log), self._as_lettered(log)
        if self.part and filed.segment:
            filed = replace(filed, segment=f"{filed.segment}, film {self.part}")
        if not filed.joint or not (filed.weld or any(map(str.isdigit, filed.joint))):
            return self._unnamed(filed, lettered)
        if said := _said_instead(self.lead, filed, lettered):
            # One name cannot speak for several films, so it need only fit one of them.
            if self.part and not self._is_denied_by_all_beside(filed):
                return lettered if lettered and lettered.joint else Identity(unmatched=Why.LETTERED_UNLOGGED(read=said))
            return replace(filed, conflict=said)
        on_pages = (_said_instead(page, filed, None) for page in self.leads_of_pages)
        if said := next(filter(None, on_pages), None) or self.lead.read_apart_from(filed.joint_key):
            return replace(filed, conflict=said)
        if not self.lead.spells(filed.joint_key) and any(_denies(lead, filed) for lead in self.leads_beside):
            return Identity(unmatched=Why.AMONG_OTHER_JOINTS())
        return filed

    def _unnamed(self, filed: Identity, lettered: Identity | None) -> Identity:
        """The joint of a film whose file names none that is logged."""
        if not (lettered and lettered.joint):
            is_unexplained = filed.unmatched in (Why.FITS_NO_PATTERN(), Why.NAMES_NO_JOINT())
            if is_unexplained and self.lead.lines:
                return lettered or Identity(unmatched=Why.LETTERING_UNCLEAR())
            return filed
        for named in self._by_name:
            if named.joint_key == lettered.joint_key:
                return replace(lettered, segment=named.segment, exposure=named.exposure or lettered.exposure)
            if of_one_series(named.joint_key, lettered.joint) and not self.part:
                return replace(_unlogged(named), conflict=lettered.joint)
        return lettered

    def _is_denied_by_all_beside(self, filed: Identity) -> bool:
        return bool(self.leads_beside) and all(_denies(lead, filed) for lead in self.leads_beside)

    def _as_lettered(self, log: Log) -> Identity | None:
        """None if the lead letters spell no logged joint, nor one that differs from such a joint only by a plus."""
        if (near := self.lead.logged_but_for_a_plus) and near.key in log:
            joint = near.with_its_pluses(log[near.key][0].joint)
            return _unlogged(Identity(by="lettering", joint=joint, exposure=self._suffix_of(near.key)))
        keys = [key for key in self.lead.joints if key in log]
        if len(keys) != 1:
            labels = [weld.label for key in keys for weld in log[key]]
            return Identity(unmatched=Why.SEVERAL_JOINTS(joints=some_of(labels))) if keys else None
        [key] = keys
        welds = [weld for weld in log[key] if self.lead.spells(weld.key[1])] or [
            weld for weld in log[key] if not self.lead.read_instead_of(weld.key[1])
        ]
        return self._look_up([Identity(by="lettering", joint=key, exposure=self._suffix_of(key))], {key: welds})

    def _suffix_of(self, key: str) -> str | None:
        return self.lead.suffix_beside(key) or split_segment(PurePosixPath(self.relative_path).stem)[1]

    def _as_filed(self, log: Log) -> Identity:
        if self._by_pattern:
            return self._look_up([self._by_pattern], log) or _unlogged(self._by_pattern)
        for candidates in (*([candidate] for candidate in self._by_tags), self._by_name):
            if found := self._look_up(candidates, log):
                return found
        if self._by_tags:
            return _unlogged(self._by_tags[0])
        if self.patterns:
            return Identity(unmatched=Why.FITS_NO_PATTERN())
        return Identity(unmatched=Why.NAMES_NO_JOINT())

    def _look_up(self, candidates: Sequence[Identity], log: Log) -> Identity | None:
        fits = [(candidate, weld) for candidate in candidates for weld in log.get(candidate.joint_key, ())]
        fits = [(candidate, weld) for candidate, weld in fits if _agrees(candidate, weld)]
        if len(fits) > 1 and len({candidate.joint_key for candidate, _ in fits}) == 1:
            # Joint numbers start again on each line, and labs keep a folder for each.
            places = [*PurePosixPath(self.relative_path).parent.parts, self.tags.component]
            known = {name_key(name) for name in (*places, fits[0][0].line, fits[0][0].project)} - {""}
            for part in (0, 1):
                fits = [fit for fit in fits if fit[1].key[part] in known] or fits
        if not fits:
            return None
        candidate, weld = fits[0]
        if len(fits) > 1:
            listed = some_of(weld.label for _, weld in fits)
            return Identity(exposure=candidate.exposure, unmatched=Why.SEVERAL_JOINTS(joints=listed))
        if not candidate.line and candidate.by != "person" and (folder := self._folder_of_another_line(weld)):
            return Identity(exposure=candidate.exposure, unmatched=Why.OTHER_LINE(folder=folder, weld=weld.label))
        return replace(
            candidate,
            project=weld.project or candidate.project,
            line=weld.line or candidate.line,
            joint=weld.joint,
            exposure=candidate.exposure or self._tagged_suffix,
            weld=weld,
        )

    def _folder_of_another_line(self, weld: Weld) -> str | None:
        """Finds a folder in the film's path that is named like another line than the weld's.

        The log may not have that line's joint yet, and the film must not count against this one's welder.
        """
        folders = PurePosixPath(self.relative_path).parent.parts
        if name_key(weld.line) in map(name_key, folders):
            return None
        others = (folder for folder in folders if name_key(folder) not in weld.key)
        return next((folder for folder in others if of_one_series(folder, weld.line)), None)

    @cached_property
    def _by_pattern(self) -> Identity | None:
        fields = read_path(self.patterns, self.relative_path)
        if fields is None:
            return None
        joint, glued = split_joint(fields["joint"])
        segment, loose = split_segment(fields.get("segment", ""))
        named = _as_suffix(fields.get("repair"), "R") + _as_suffix(fields.get("reshoot"), "RS")
        return Identity(
            by="pattern",
            project=fields.get("project"),
            line=fields.get("line"),
            joint=joint,
            segment=segment,
            exposure=tidy_suffix(f"{glued or ''}{named}{loose or ''}") or self._suffix_after(fields["joint"]),
        )

    @cached_property
    def _by_tags(self) -> list[Identity]:
        names = [split_joint(name) for name in (self.tags.component_id, self.tags.component) if name]
        return [Identity(by="diconde", joint=joint, exposure=glued or self._tagged_suffix) for joint, glued in names]

    @cached_property
    def _by_name(self) -> list[Identity]:
        if self.patterns:
            return []
        candidates = []
        for start, rest in leading_names(PurePosixPath(self.relative_path).stem):
            segment, exposure = split_segment(rest)
            candidates.append(Identity(by="name", joint=start, segment=segment, exposure=exposure))
        return candidates

    @property
    def _tagged_suffix(self) -> str | None:
        return tidy_suffix(_as_suffix(self.tags.repair, "R"))

    def _suffix_after(self, joint: str) -> str | None:
        """Finds a suffix that the pattern passes over, so that a repair does not count as a first exposure."""
        return split_segment(self.relative_path.partition(joint)[2])[1]


def _said_instead(lead: Lead, filed: Identity, lettered: Identity | None) -> str | None:
    """What the lead letters say, where that is surely not what the film is filed under."""
    if _denies(lead, filed):
        return (lettered and lettered.joint) or lead.read_instead_of(filed.joint_key) or lead.joints[0].upper()
    line = name_key(filed.line)
    if not lead.spells(line) and (other_line := lead.read_instead_of(line)):
        return f"{other_line} {filed.joint}"
    return None


def _denies(lead: Lead, filed: Identity) -> bool:
    key = filed.joint_key
    if key in lead.joints:
        return False
    if lead.spells(key):
        # It may be only the start of a longer name, or lack that one's plus.
        return (len(lead.joints) == 1 and lead.joints[0].startswith(key)) or bool(lead.with_a_plus(key))
    spells_one = len(set(map(unsigned, lead.joints))) == 1
    return lead.read_instead_of(key) is not None or (spells_one and not lead.may_spell(key))


def _as_suffix(text: str | None, letters: str) -> str:
    """Reads a repair or reshoot field as a suffix. The field may hold only the number."""
    text = (text or "").strip()
    return f"{letters}{text}" if text.isdecimal() else split_segment(text)[1] or ""


def _agrees(candidate: Identity, weld: Weld) -> bool:
    pairs = ((candidate.project, weld.project), (candidate.line, weld.line))
    return all(name_key(said) == name_key(logged) for said, logged in pairs if said and logged)


def _unlogged(candidate: Identity) -> Identity:
    return replace(candidate, unmatched=Why.JOINT_NOT_LOGGED())
