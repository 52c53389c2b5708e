"""Tests the archive as a clinic gets it: `python -m build.bundle.frozen_test [--neural]`. Linux only.

It is installed outside the checkout, and run under strace with an empty PATH and a new home folder.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from build.bundle import CONSOLE, MOST_STANDARD_MB, NOTICES, ROOT, WINDOWED, Edition, files_in, megabytes
from build.bundle.display import TOOLS, Display, virtual_display
from desktop.self_test.patients import Unmet, expect
from engine.training.recipes import RECIPES

_SHEET = ROOT / "tests" / "spreadsheets" / "us_clinic.xlsx"
_PATIENCE_SECONDS = 900
_DEMO_SECONDS = 3
_NETWORK_SOCKET = re.compile(r"^socket\(AF_(?:INET6?|PACKET)\b.*", re.MULTILINE)
_OPENED = re.compile(r'^(?:openat\(\w+, |execve\()"(/[^"]*)".* = \d+$', re.MULTILINE)


@dataclass(frozen=True)
class Installation:
    edition: Edition
    place: Path
    display: Display

    @property
    def folder(self) -> Path:
        return self.place / "lib" / "glycast"

    @contextmanager
    def started(
        self, *command: str | Path, on_screen: bool = False, stdout: int | None = None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """The command must end by itself, and with 0."""
        environment = {name: str(self.place / name.lower()) for name in ("HOME", "PATH", "TMPDIR")}
        if on_screen:
            environment["DISPLAY"] = self.display.name
        trace = ["-ff", "--seccomp-bpf", "-e", "trace=network,openat,execve", "-o", f"traces/{uuid4().hex}"]
        with subprocess.Popen(
            [str(shutil.which("strace")), *trace, *command],
            cwd=self.place,
            env=environment,
            stdout=stdout,
            start_new_session=True,
        ) as process:
            try:
                yield process
                status = process.wait(_PATIENCE_SECONDS)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        expect(status == 0, f"{' '.join(map(str, command))} exited with {status}")

    def run(self, *command: str | Path) -> None:
        with self.started(*command):
            pass

    def command(self, name: str = CONSOLE) -> Path:
        return self.place / "bin" / name


def install(edition: Edition, place: Path, display: Display) -> Installation:
    for name in ("home", "path", "tmpdir", "traces", "stick"):
        (place / name).mkdir(parents=True)
    subprocess.run(["tar", "-xf", edition.archive, "-C", place / "stick"], check=True)
    script = place / "stick" / edition.name / "install.sh"
    subprocess.run([script], env={"PATH": os.defpath, "PREFIX": str(place), "HOME": str(place)}, check=True)
    shutil.rmtree(place / "stick")
    return Installation(edition, place, display)


def holds_what_it_should(installed: Installation) -> None:
    folder, neural = installed.folder, installed.edition.neural
    names = [path.name.lower() for path in files_in(folder)]
    expect(neural or megabytes(folder) < MOST_STANDARD_MB, "it is too large")
    expect(not any("libnccl" in name for name in names), "it holds NCCL")
    expect(any("libtorch" in name for name in names) == neural, "only the neural edition is to hold torch")
    notices = (folder / NOTICES).read_text(encoding="utf-8")
    expect(all(f"\n{name} " in notices for name in ("Python", "numpy", "catboost")), "a notice is missing")
    entry = (installed.place / "share/applications/glycast.desktop").read_text(encoding="utf-8")
    expect(f'Exec="{folder / WINDOWED}"' in entry, "the menu entry does not start it")
    expect(any(installed.place.glob("share/icons/**/glycast.svg")), "it has no icon")


def passes_its_self_test(installed: Installation) -> None:
    lines = []
    with installed.started(installed.command(), "self-test", on_screen=True, stdout=subprocess.PIPE) as test:
        assert test.stdout
        for line in test.stdout:
            lines.append(line.decode())
            print(f"  {lines[-1]}", end="", flush=True)
    expect(any("xcb platform" in line for line in lines), "its window was not a real one")
    absent = {line.split()[1] for line in lines if line.startswith("absent") and "neural edition" in line}
    due = {name for name, recipe in RECIPES.items() if recipe.neural and not installed.edition.neural}
    expect(absent == due, f"the recipes that it lacks are {sorted(absent)}")


def gives_the_figures_of_the_source(installed: Installation) -> None:
    place = installed.place
    sheet, frozen, source = shutil.copy(_SHEET, place), place / "frozen.csv", place / "source.csv"
    installed.run(installed.command(), "assess", sheet, "--population", "us", "-o", frozen)
    subprocess.run(
        [sys.executable, "-m", "desktop.cli", "assess", sheet, "--population", "us", "-o", source],
        cwd=ROOT,
        env=os.environ | {"GLYCAST_HOME": str(place / "unused")},
        check=True,
        capture_output=True,
    )
    expect(frozen.read_bytes() == source.read_bytes(), "its results differ: is it older than the source?")


def reports_with_no_display(installed: Installation) -> None:
    sheet, output = shutil.copy(_SHEET, installed.place), installed.place / "reports"
    installed.run(installed.command(), "report", sheet, "--population", "us", "-o", output)
    expect(len(list(output.glob("*.pdf"))) == 10, "there is not one report for each of ten patients")


def works_with_no_console(installed: Installation) -> None:
    """With its streams closed, Python has no `sys.stdout`, as in a windowed program on Windows."""
    closed = 'exec "$@" >&- 2>&-'
    installed.run("/bin/sh", "-c", closed, "sh", installed.command(WINDOWED), "self-test", "recalibrate")


def opens_and_quits_by_keyboard(installed: Installation) -> None:
    display = installed.display
    with installed.started(installed.command(WINDOWED), "--demo", on_screen=True) as process:
        window = display.window_of(process)
        time.sleep(_DEMO_SECONDS)
        display.xdotool("windowfocus", "--sync", window, "sleep", "1", "key", "ctrl+q")
        process.wait(60)


def kept_to_itself(installed: Installation) -> None:
    traces = [path.read_text(encoding="ascii") for path in files_in(installed.place / "traces")]
    whole = "".join(traces)
    expect("socket(AF_UNIX" in whole, "the trace missed even the X server's socket")
    sockets = _NETWORK_SOCKET.findall(whole)
    expect(not sockets, f"it opened a network socket: {sockets[:3]}")
    # A system's own Python lies in /usr, among libraries that the bundle does need.
    ours = {ROOT, *(Path(each) for each in sys.path if "python3" in each)}
    borrowed = {path for path in _OPENED.findall(whole) if not ours.isdisjoint(Path(path).parents)}
    expect(not borrowed, f"it used files of the checkout or of this Python: {sorted(borrowed)[:3]}")
    left = files_in(installed.place / "tmpdir")
    expect(not left, f"it left temporary files: {left[:3]}")
    print(f"  {len(traces)} processes and threads were traced")


def is_removed_whole(installed: Installation) -> None:
    environment = {"PATH": os.defpath, "PREFIX": str(installed.place), "HOME": str(installed.place)}
    subprocess.run([installed.folder / "install.sh", "--remove"], env=environment, check=True)
    left = [path for name in ("bin", "lib", "share") for path in (installed.place / name).rglob("glycast*")]
    expect(not left, f"it left {left[:3]}")


STAGES = (
    holds_what_it_should,
    passes_its_self_test,
    gives_the_figures_of_the_source,
    reports_with_no_display,
    works_with_no_console,
    opens_and_quits_by_keyboard,
    kept_to_itself,
    is_removed_whole,
)


def main() -> int:
    parser = ArgumentParser(prog="python -m build.bundle.frozen_test", description=__doc__)
    parser.add_argument("--neural", action="store_true", help="test the neural edition")
    edition = Edition(parser.parse_args().neural)
    if missing := [tool for tool in ("strace", *TOOLS) if shutil.which(tool) is None]:
        sys.exit(f"First install: {', '.join(missing)}")
    if not edition.archive.exists():
        sys.exit(f"First run: python -m build.bundle{' --neural' if edition.neural else ''}")
    failures = 0
    with TemporaryDirectory() as folder, virtual_display() as display:
        installed = install(edition, Path(folder) / "Clínica 诊所", display)
        for stage in STAGES:
            title = f"It {stage.__name__.replace('_', ' ')}"
            try:
                stage(installed)
                print(f"PASSED  {title}", flush=True)
            except (Unmet, RuntimeError, subprocess.SubprocessError) as error:
                failures += 1
                print(f"FAILED  {title}: {error}", flush=True)
    print(f"{failures} of {len(STAGES)} stages failed." if failures else "The frozen test passed.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
