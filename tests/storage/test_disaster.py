import json
import shutil

from support.lab import Lab


def test_a_running_daemon_is_backed_up_lost_restored_and_moved_to_postgres(tmp_path, postgres_url):
    with Lab(tmp_path) as lab:
        daemon = lab.start()
        lab.put("before.jpg")
        first = lab.film("before.jpg")
        lab.run("backup", tmp_path / "backup")
        lab.put("after.jpg")
        lab.film("after.jpg")
        assert daemon.terminate() == 0

        lab.database.dispose()
        shutil.rmtree(lab.settings.data)
        lab.run("restore", tmp_path / "backup")
        lab.configure(database_url=postgres_url)
        lab.run("migrate")
        lab.run("run", "--once")

        assert len(lab.calls(first.sha256)) == 1
        assert len(lab.calls()) == 3
        listed = lab.run("films", "--format", "json").output
    assert {(row["path"].rpartition("/")[2], row["state"]) for row in json.loads(listed)} == {
        ("before.jpg", "inspected"),
        ("after.jpg", "inspected"),
    }
