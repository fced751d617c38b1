"""Shows the program's activities as a progress bar, in a terminal or a notebook."""

import re
import sys
from typing import Any


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Hears the program's standard error, and keeps the lines that are no activities."""

    def __init__(self, name: str, is_shown: bool | None, is_verbose: bool, most_trials: int | None) -> None:
        self.lines: list[str] = []
        self._is_verbose = is_verbose
        self._most_trials = most_trials
        self._bar: Any = None
        if is_shown or (is_shown is None and _is_watched()):
            from tqdm import tqdm

            layout = "{desc}: {bar:20} {n_fmt}/{total_fmt} trials [{elapsed}{postfix}]"
            self._bar = tqdm(desc=name, bar_format=layout, leave=False, miniters=0, dynamic_ncols=True)

    def hear(self, line: str) -> None:
        if not line.startswith("\r"):
            self.lines.append(line)
            if self._is_verbose:
                print(line, file=sys.stderr)
        if self._bar is None:
            return
        if size := re.search(r": (?:about )?(\d+) configurations?$", line):
            self._bar.total = min(int(size[1]), self._most_trials or sys.maxsize)
        if trial := re.match(r"\rtrial (\d+), ", line):
            self._bar.n = int(trial[1])
            line = line[trial.end() :]
        self._bar.set_postfix_str(line.strip(), refresh=False)
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
