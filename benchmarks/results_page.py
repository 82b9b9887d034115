"""Writes docs/results.md from the files in benchmarks/results: `python -m benchmarks.results_page`."""

import json
from pathlib import Path

from jinja2 import StrictUndefined, Template

from benchmarks.measuring import RESULTS
from toponym_ner.report.comparison import markdown

PAGE = Path(__file__).parent.parent / "docs" / "results.md"


def page() -> str:
    """The page's text. Each file in results/experiments is the results.json of a `toponym compare`."""
    template = Template(Path(__file__).with_name("results_page.md").read_text("utf-8"), undefined=StrictUndefined)
    experiments = {path.stem: markdown(json.loads(path.read_bytes())) for path in RESULTS.glob("experiments/*.json")}
    files = {path.stem: json.loads(path.read_bytes()) for path in RESULTS.glob("*.json")}
    return template.render(**files, experiments=experiments) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
