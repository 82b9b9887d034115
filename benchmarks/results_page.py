"""Writes docs/results.md from the files in benchmarks/results: `python -m benchmarks.results_page`."""

import json
from pathlib import Path
from statistics import fmean

from jinja2 import StrictUndefined, Template

from benchmarks.measuring import RESULTS
from toponym_ner.report.comparison import markdown

PAGE = Path(__file__).parent.parent / "docs" / "results.md"


def page() -> str:
    """The page's text. Each file in results/experiments is the results.json of a `toponym compare`."""
    template = Template(Path(__file__).with_name("results_page.md").read_text("utf-8"), undefined=StrictUndefined)
    summaries = {path.stem: json.loads(path.read_bytes()) for path in RESULTS.glob("experiments/*.json")}
    files = {path.stem: json.loads(path.read_bytes()) for path in RESULTS.glob("*.json")}
    text = template.render(
        **files,
        experiments={name: markdown(summary) for name, summary in summaries.items()},
        runs={name: {row["name"]: row["runs"] for row in summary["rows"]} for name, summary in summaries.items()},
        mean=lambda runs, key: fmean(run[key] for run in runs),
    )
    return text + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
