"""Runs the benchmarks, and rewrites their tables in docs/benchmarks.md.

An area is a module beside this one with `SIZES`, the numbers of rows that apply to it, and
`timings(rows) -> Iterator[Timing]`. Each size of each area runs in a fresh process.
"""

import compileall
import multiprocessing
import os
import sys
import traceback
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from importlib import import_module

from build.benchmarks import results
from build.benchmarks.page import AREAS, missed_targets, row_of, write_page
from build.benchmarks.timing import ROOT

_BUSY_LOAD = 1.0


def main() -> int:
    parser = ArgumentParser(prog="python -m build.benchmarks", description="Time Glycast, on Linux.")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"only these, of: {', '.join(AREAS)}")
    parser.add_argument("--rows", nargs="+", type=int, metavar="N", help="only these of an area's sizes")
    parser.add_argument("--no-write", action="store_true", help="print the figures, and change no file")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"there is no area called {unknown.pop()}; there are: {', '.join(AREAS)}")
    if os.getloadavg()[0] > _BUSY_LOAD:
        print("This machine is busy, so the times will be too long.", file=sys.stderr)
    for package in ("engine", "desktop", "build"):
        compileall.compile_dir(ROOT / package, quiet=1)

    kept, failed = [] if arguments.no_write else results.load(), False
    for area in arguments.areas or AREAS:
        sizes = import_module(f"build.benchmarks.{area}").SIZES
        for size in (size for size in sizes if size in (arguments.rows or sizes)):
            measured = _measure(area, size)
            failed |= measured.failed
            kept = [each for each in kept if each.area != area or each.size in {*sizes} - {size}] + [measured]
            for timing in measured.timings:
                print(" | ".join(row_of(timing, results.timings_of(kept, area))), flush=True)
            # After each size, so that a run that is stopped keeps what it has measured.
            if not arguments.no_write:
                results.save(kept)
                write_page(kept)
    print("\n".join(["", *(missed_targets(kept) or ["No measured target was missed."])]))
    return int(failed)


def _measure(area: str, size: int) -> results.Measured:
    print(f"\n{area}, {size:,} rows", flush=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        try:
            timings, failed = fresh.submit(results.take_timings, area, size).result(), False
        except Exception:
            traceback.print_exc()
            timings, failed = (), True
    return results.Measured(area, size, date.today(), results.machine(), timings, failed)


if __name__ == "__main__":
    sys.exit(main())
