"""A corpus in figures: the first paper's Table 1, and the sentences that splits share."""

from collections import Counter
from itertools import combinations

from dataset_scripts.corpus import Corpus
from dataset_scripts.sentences import sentences


def describe(corpus: Corpus) -> str:
    """Passages, sentences, characters and names for each split and in all, then any overlap between splits."""
    columns: dict[str, Counter[str]] = {}
    wordings: dict[str, list[str]] = {}
    for split, documents in corpus.splits.items():
        wordings[split] = [sentence.wording for document in documents for sentence in sentences(document)]
        labels = Counter(f"  {span.label}" for document in documents for span in document.spans)
        columns[split] = labels + Counter(
            Passages=len(documents),
            Sentences=len(wordings[split]),
            Characters=sum(len(document.text) for document in documents),
            Names=labels.total(),
        )
    columns["total"] = sum(columns.values(), Counter())
    counted = ["Passages", "Sentences", "Characters", "Names"]
    counted += sorted(columns["total"].keys() - set(counted))

    title = f"{corpus.name} (synthetic)" if corpus.synthetic else corpus.name
    rows = [[title, *columns], *([row, *(f"{column[row]:,}" for column in columns.values())] for row in counted)]
    width = max(len(row[0]) for row in rows)
    lines = [row[0].ljust(width) + "".join(cell.rjust(12) for cell in row[1:]) for row in rows]
    return "\n".join(lines + _overlap(wordings))


def _overlap(wordings: dict[str, list[str]]) -> list[str]:
    lines = []
    for first, second in combinations(wordings, 2):
        known = set(wordings[first]) - {""}
        if shared := sum(wording in known for wording in wordings[second]):
            total = len(wordings[second])
            lines.append(
                f"Overlap: {shared:,} of {total:,} {second} sentences ({shared / total:.1%}) are also in {first}."
            )
    return lines or ["No overlap between splits."] * (len(wordings) > 1)
