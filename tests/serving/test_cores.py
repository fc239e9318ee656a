import pytest

from skillqg.serving import cores


@pytest.mark.parametrize(("taken", "free"), [(0.3, 4), (2, 2), (4, 1)])
def test_cores_that_other_programs_use_are_not_free(monkeypatch, taken, free):
    now = 0
    monkeypatch.setattr(cores.psutil, "cpu_count", lambda: 4)
    monkeypatch.setattr(cores.time, "monotonic", lambda: now)
    monkeypatch.setattr(cores, "_used_by_others", lambda: taken * now)
    watcher = cores.FreeCores()
    assert watcher.count() == 4
    now = 10
    assert watcher.count() == free
