"""`python -m fuzz --minutes 10`. It names each finding's seed, and exits with 1 if there is any."""

import argparse
import faulthandler
import logging
import signal
import time
import traceback
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.checks import check
from fuzz.mutation import make_case

#: A case that takes this many seconds of processor time is a hang.
_HANG = 10


class Hang(BaseException):
    """No reader's `except Exception` can take this for a fault of the file."""


def _hang(*_: object) -> None:
    raise Hang


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="Of processor time.")
    parser.add_argument("--seed", type=int, default=0, help="The first case's seed.")
    parser.add_argument("--out", type=Path, help="A folder for the files of the findings.")
    arguments = parser.parse_args()
    logging.disable()
    faulthandler.enable()
    signal.signal(signal.SIGPROF, _hang)

    outcomes, findings = Counter[str](), set()
    with TemporaryDirectory(prefix="fuzz-") as folder:
        for seed in count(arguments.seed):
            if time.process_time() > 60 * arguments.minutes:
                break
            case = make_case(seed)
            try:
                signal.setitimer(signal.ITIMER_PROF, _HANG)
                outcomes["read" if check(case, Path(folder)) else "refused"] += 1
                signal.setitimer(signal.ITIMER_PROF, 0)
            except KeyboardInterrupt:
                break
            except BaseException as error:  # A panic in Rust is no `Exception`.
                signal.setitimer(signal.ITIMER_PROF, 0)
                outcomes["failed"] += 1
                frames = traceback.extract_tb(error.__traceback__)
                last = [
                    f for f in frames if "site-packages" not in f.filename and f.name != "_hang"
                ][-1]
                place = f"{Path(last.filename).name}:{last.lineno}"
                if (kind := (case.name, type(error), place)) not in findings:
                    findings.add(kind)
                    print(f"seed {seed}, {case.name}, {place}: {error!r:.200}", flush=True)
                    if arguments.out:
                        arguments.out.mkdir(exist_ok=True)
                        (arguments.out / f"{seed}-{case.name}").write_bytes(case.content)
    print(f"Seeds {arguments.seed} to {seed - 1}:", dict(outcomes))
    return int(bool(findings))


if __name__ == "__main__":
    raise SystemExit(main())
