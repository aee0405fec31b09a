import os
from types import SimpleNamespace

import psutil
import pytest

from weldwatch import machine
from weldwatch.config import inspection, load_settings
from weldwatch.jobs import slots


@pytest.mark.parametrize(
    ("limits", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_a_container_on_a_large_host_takes_only_as_many_films_as_it_has_cores(tmp_path, monkeypatch, limits, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in limits.items():
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    assert inspection.InspectionSettings().parallel_films == cores


@pytest.mark.parametrize(
    ("machine_gb", "limits", "given", "films"),
    [
        (64, {"memory.max": "max"}, {}, 8),
        (4, {}, {}, 3),
        (1, {}, {}, 1),
        (64, {"memory.max": 4 * 10**9}, {}, 3),
        (64, {"memory/memory.limit_in_bytes": 4 * 10**9}, {}, 3),
        (64, {"lab.slice/memory.max": 4 * 10**9, "lab.slice/weldwatch.service/memory.max": "max"}, {}, 3),
        (64, {}, {"film_memory_gb": 2}, 2),
        (1, {}, {"films_at_once": 6}, 6),
    ],
)
def test_no_more_films_are_taken_at_once_than_memory_holds(tmp_path, monkeypatch, machine_gb, limits, given, films):
    for name, text in (limits | {"own": "0::/lab.slice/weldwatch.service"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(inspection, "usable_cores", lambda: 8)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=machine_gb * 10**9))
    assert slots.films_at_once(load_settings(**given)) == films
