"""Whatever order files are written, renamed, copied and inspected in, the ledger stays true."""

import hashlib
import itertools
import random
from collections import Counter
from datetime import timedelta

from hypothesis import HealthCheck, given
from hypothesis import settings as examples
from hypothesis import strategies as st
from sqlalchemy import select

from support.scripted_daemon import STAMP
from weldwatch.archive.films import Archive
from weldwatch.domain import Inspection, Page, Status
from weldwatch.intake.admission import Admission
from weldwatch.intake.files import stat_of
from weldwatch.jobs import outcomes
from weldwatch.reasons import Why
from weldwatch.store import jobs
from weldwatch.store.tables.ledger import films
from weldwatch.store.tables.results import inspections

CLEAR = Inspection(status=Status.CLEAR, pages=(Page(width=9, height=9, status=Status.CLEAR),), model=STAMP)
WHOLE = 8000
names = st.sampled_from(["a.jpg", "b.jpg", "c.jpg", "Thumbs.db"])
steps = st.one_of(
    st.tuples(st.just("write"), names, st.integers(0, 2), st.sampled_from([0, 5000, WHOLE, WHOLE])),
    st.tuples(st.just("write"), names, st.integers(0, 2), st.just(WHOLE)),
    st.tuples(st.just("rename"), names, names),
    st.tuples(st.just("remove"), names),
    st.tuples(st.sampled_from(["hand_out", "finish", "finish_again", "crash", "ask_again"])),
)


class Story:
    def __init__(self, share, database, archive):
        share.mkdir()
        self.share, self.database, self.archive = share, database, archive
        self.admission = Admission(
            str(share), database, archive, model=lambda: STAMP, on_answer=lambda: None, busy_wait=99
        )
        self.in_hand, self.finished, self.whole_films, self.results = [], [], set(), {}

    def write(self, name, film, size):
        (self.share / name).write_bytes(random.Random(f"{self.share.name} {film}").randbytes(WHOLE)[:size])
        self._take(name)

    def rename(self, name, new_name):
        if (self.share / name).exists() and name != new_name:
            (self.share / name).replace(self.share / new_name)
            self.admission.note_gone(str(self.share / name))
            self._take(new_name)

    def remove(self, name):
        (self.share / name).unlink(missing_ok=True)
        self.admission.note_gone(str(self.share / name))

    def hand_out(self):
        with self.database.connect() as connection:
            handed = jobs.jobs_to_enqueue(connection, 2)
        self.in_hand += handed
        return handed

    def finish(self):
        if self.in_hand:
            self.finished.append(self.in_hand.pop())
            self.finish_again()

    def finish_again(self):
        """As a worker does that was given up for dead."""
        for film in self.finished[-1:]:
            with self.database.begin() as connection:
                if self.archive.original(film.sha256).stat().st_size == WHOLE:
                    outcomes.record_result(connection, film, CLEAR, None)
                elif film.reason is None:
                    outcomes.retry_when_complete(
                        connection, film, Why.UNREADABLE(cause="cut short"), timedelta(hours=1)
                    )
                else:
                    outcomes.record_failure(connection, film, Why.UNREADABLE(cause="cut short"), STAMP)

    def crash(self):
        if self.in_hand:
            with self.database.begin() as connection:
                outcomes.retry_after_crash(connection, self.in_hand.pop(0))

    def ask_again(self):
        failed = [film.id for film in self.rows() if film.state == "failed"]
        with self.database.begin() as connection:
            jobs.add_reinspections(connection, failed)

    def _take(self, name):
        path = self.share / name
        self.admission.take(str(path), stat_of(str(path)))
        if name.endswith(".jpg") and path.stat().st_size == WHOLE:
            self.whole_films.add(hashlib.sha256(path.read_bytes()).hexdigest())

    def rows(self):
        current = (inspections.c.film_id == films.c.id) & inspections.c.current
        query = select(films, inspections.c.status).outerjoin(inspections, current).order_by(films.c.id)
        with self.database.connect() as connection:
            return connection.execute(query.where(films.c.source == str(self.share))).all()

    def check(self):
        rows = self.rows()
        results = {film.id: film.sha256 for film in rows if film.state == "inspected"}
        assert self.results.items() <= results.items(), "a result was taken back"
        self.results = results
        assert len(set(results.values())) == len(results)
        assert self.whole_films <= {film.sha256 for film in rows}
        for film in rows:
            assert (film.status == "clear") == (film.state == "inspected")
            assert results.get(film.duplicate_of) == (film.sha256 if film.state == "duplicate" else None)
            if film.state == "failed":
                assert (film.status, bool(film.reason)) == ("not_evaluable", True)
            if film.state == "waiting":
                assert film.due_at or (film.sha256 is None and film.reason), "it would wait for ever"

    def check_end(self):
        while self.hand_out():
            while self.in_hand:
                self.finish()
        self.check()
        assert set(self.results.values()) == self.whole_films
        with self.database.connect() as connection:
            clear = select(inspections.c.sha256).where(inspections.c.status == "clear")
            counts = Counter(connection.scalars(clear.where(inspections.c.sha256.in_(self.whole_films))))
        assert set(counts.values()) <= {1}
        newest = {film.relative_path: film for film in sorted(self.rows(), key=lambda film: not film.displaced)}
        for path in self.share.glob("*.jpg"):
            if content := path.read_bytes():
                assert newest[path.name].sha256 == hashlib.sha256(content).hexdigest()


def test_every_whole_film_ends_inspected_exactly_once(settings, database, tmp_path):
    numbers = itertools.count()

    @examples(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.lists(steps, min_size=8, max_size=16))
    def play(script):
        story = Story(tmp_path / f"share{next(numbers)}", database, Archive(settings.archive_folder))
        try:
            for action, *arguments in script:
                getattr(story, action)(*arguments)
                story.check()
        finally:
            story.check_end()

    play()
