"""A share that really hangs, returns and drops, through FUSE."""

import pytest

from support.fuse_share import FuseShare
from support.lab import Lab, new_film
from support.scripted_daemon import CRACK


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, share_timeout_seconds=1) as lab:
        lab.switch("real-mount")
        lab.server = tmp_path / "server"
        lab.server.mkdir()
        lab.put("nas/stray.txt", b"under the mount")
        lab.nas = FuseShare(lab.server, lab.share / "nas")
        try:
            lab.nas.mount()
            yield lab
        finally:
            lab.nas.unmount()


def test_no_film_is_lost_to_a_mount_that_hangs_or_drops_and_a_hung_one_does_not_prevent_a_stop(lab):
    def lost(words):
        return lab.until(lambda: [each for each in lab.open_incidents("share_lost") if words in each.message])

    def recovers_with(name):
        assert lab.film(f"nas/{name}").status == "suspect"
        lab.until(lambda: not lab.open_incidents("share_lost"))

    (lab.server / "before.jpg").write_bytes(new_film())
    daemon = lab.start()
    lab.film("nas/before.jpg")

    with lab.nas.hanging():
        (lab.server / "hung.jpg").write_bytes(new_film(CRACK))
        lost("has not answered")
    recovers_with("hung.jpg")

    lab.nas.unmount()
    (lab.server / "dropped.jpg").write_bytes(new_film(CRACK))
    assert lost("mount may have dropped")[0].subject == str(lab.share / "nas")
    lab.nas.mount()
    recovers_with("dropped.jpg")

    with lab.nas.hanging():
        (lab.server / "remounted.jpg").write_bytes(new_film(CRACK))
        lost("has not answered")
        lab.nas.mount_anew()
        recovers_with("remounted.jpg")
    assert len(lab.calls()) == 4

    with lab.nas.hanging():
        lost("has not answered")
        assert daemon.terminate() == 0
    assert "stuck task" not in daemon.log
