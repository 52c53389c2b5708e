"""The benchmark's verdicts and its page, on invented figures."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest

from build.benchmarks import __main__ as command
from build.benchmarks import page, results
from build.benchmarks.results import Measured
from build.benchmarks.timing import Timing, timed


def measured(area, size, *timings, failed=False):
    return Measured(area, size, date(2027, 1, 2), "a made-up machine", timings, failed)


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        (Timing("Job", 1, 1.2, target=1), "1.2 s against 1 s"),
        (Timing("Job", 1, 0.1, peak_mb=301, target_mb=300), "301 MB against 300 MB"),
        (Timing("Job", 1, 0.1, target_mb=300), "memory was not measured"),
        (Timing("Job", 1, 2, rival="A script", rival_seconds=7, times_faster=4), "3.50 times as fast"),
    ],
)
def test_a_missed_target_is_stated_in_its_row_and_above_the_tables(timing, words):
    summary, _, tables = page.results_text([measured("window", 1, timing)]).partition("###")
    assert "**Missed:** Job" in summary and words in summary
    assert "**missed**" in tables


def test_growth_is_judged_for_each_ten_times_the_rows():
    sizes = {1: (0.001, 1), 1_000: (1, 100), 100_000: (100, 400), 1_000_000: (1200, 4000)}
    among = [Timing("Job", rows, seconds, peak_mb=peak) for rows, (seconds, peak) in sizes.items()]
    assert [page.growth(each, among) for each in among] == [
        {},
        {},
        pytest.approx({"time": 10, "memory": 2}),
        pytest.approx({"time": 12, "memory": 10}),
    ]
    assert [page.row_of(each, among)[-1] for each in among] == ["", "", "met", "**missed**"]


def test_measuring_one_size_again_keeps_the_other_figures_and_the_method(monkeypatch, tmp_path):
    monkeypatch.setattr(results, "KEPT", tmp_path / "results.json")
    monkeypatch.setattr(page, "PAGE", tmp_path / "page.md")
    page.PAGE.write_text("# The method\n\n## Results\n\nStale.\n")
    results.save(
        [
            measured("assessment", 1, Timing("Kept size", 1, 1)),
            measured("assessment", 1000, Timing("Old job", 1000, 1)),
            measured("assessment", 7, Timing("Retired size", 7, 1)),
            measured("window", 1, Timing("Kept area", 1, 1)),
        ]
    )
    monkeypatch.setattr(
        command, "_measure", lambda area, size: measured(area, size, Timing("New job", size, 1))
    )
    monkeypatch.setattr(command.compileall, "compile_dir", lambda *_, **__: None)
    monkeypatch.setattr("sys.argv", ["benchmarks", "assessment", "--rows", "1000"])
    assert command.main() == 0
    text = page.PAGE.read_text()
    assert all(each in text for each in ("# The method", "Kept size", "Kept area", "New job"))
    assert not any(each in text for each in ("Stale", "Old job", "Retired size"))


def test_an_area_that_crashed_is_not_passed_over():
    assert "**Failed to run:** records" in page.results_text([measured("records", 1000, failed=True)])


def test_every_module_with_timings_is_run():
    modules = Path(page.__file__).parent.glob("*.py")
    assert {path.stem for path in modules if "\ndef timings(" in path.read_text()} == set(page.AREAS)


def test_a_peak_of_memory_belongs_to_the_job_that_caused_it():
    large, small = timed(lambda: np.ones(25_000_000)), timed(lambda: None)
    assert large.peak_mb - small.peak_mb == pytest.approx(200, abs=20)
