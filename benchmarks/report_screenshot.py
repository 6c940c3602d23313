"""Remakes docs/images/report.png, from invented documents. It needs Playwright and Chromium."""

import contextlib
import tempfile
from pathlib import Path

from browser import new_page
from publishing import ROOT

from keras_uncertainty.cli.report import report

DOCUMENTS = {
    "harbour-survey.md": """# Survey of the harbour wall

The east wall was built in 1911 and has never been rebuilt. Divers found a crack below the
waterline, which may have opened during the January storms. The readings suggest that water is
washing out the fill behind it. There is no sign of movement at the top.

Residents believe that dredging weakened the footing, and we examined whether the dates agree.
If the crack widens, the quay will close. The repair will probably take two summers.
""",
    "trial-summary.html": """<h1>Sleep and recovery after knee surgery</h1>
<p>We followed 412 patients for a year. Those who slept longer appeared to walk sooner, although
pain could explain part of the difference. It is unclear whether naps have the same effect.
No patient left the study.</p>""",
    "council-minutes.txt": """The council met on 4 March. It approved the budget for the library.
The new wing opens in June. Officers said that the car park might close for a week.
The next meeting is in April.
""",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in DOCUMENTS.items():
            Path(name).write_text(text, "utf-8")
        report.main([*DOCUMENTS, "--out", "report.html"], standalone_mode=False)
        with new_page(viewport={"width": 980, "height": 760}, device_scale_factor=1.5) as page:
            page.goto(Path("report.html").resolve().as_uri())
            page.screenshot(path=ROOT / "docs" / "images" / "report.png")
