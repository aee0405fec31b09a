import shutil

from support.lab import Lab
from support.model_folders import variant


def test_a_running_daemon_follows_each_switch_and_reinspect_keeps_old_results(tmp_path, weldwatch):
    def models_of(name):
        return [result.model_name for result in lab.results(lab.film(name))]

    def command(*arguments):
        code, output, error = weldwatch(*arguments, "--config", lab.config)
        assert code == 0, error
        return output

    with Lab(tmp_path) as lab:
        daemon = lab.start()
        with lab.fault("hold"):
            lab.put("in-hand.jpg")
            lab.until(lab.calls)
            command("models", "use", "--untried", variant(tmp_path / "plant", weights=b"weights"))
            lab.until(lambda: len(daemon.events("inspector ready")) == 2)
        lab.put("later.jpg")
        assert (models_of("in-hand.jpg"), models_of("later.jpg")) == (["scripted"], ["plant"])
        lab.until(lambda: len(daemon.inspectors()) == 1)

        assert command("reinspect", "--other-model").startswith("1 queued")
        lab.until(lambda: models_of("in-hand.jpg") == ["scripted", "plant"])
        assert command("reinspect", "--other-model") == "no films to inspect again\n"

        # As when the archive's mount drops.
        shutil.move(tmp_path / "data/archive/models", tmp_path / "away")
        lab.put("meanwhile.jpg")
        assert models_of("meanwhile.jpg") == ["plant"]
        shutil.move(tmp_path / "away", tmp_path / "data/archive/models")

        with lab.fault("no-model"):
            command("models", "use", "shipped")
            assert "--previous" in lab.until(lambda: lab.open_incidents("inspector_down"))[0].message
        command("models", "use", "--previous")
        lab.until(lambda: not lab.open_incidents("inspector_down"))
        lab.put("last.jpg")
        assert models_of("last.jpg") == ["plant"]
        assert daemon.terminate() == 0
