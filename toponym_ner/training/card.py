"""What a run tells its model card."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dataset_scripts import Corpus
from modeling_toponym import ToponymTagger
from toponym_ner.documents import Document
from toponym_ner.model_card import CardFacts, render_card
from toponym_ner.training.arguments import Arguments

_PARTS = {"conv": "Conv1D", "attention": "attention", "bilstm": "BiLSTM", "lstm": "LSTM", "crf": "CRF"}
_TRAINER = ("lr_scheduler_type", "per_device_train_batch_size", "weight_decay", "bf16", "seed")


def card_text(
    arguments: Arguments,
    corpus: Corpus,
    splits: Mapping[str, Sequence[Document]],
    model: ToponymTagger,
    results: Mapping[str, float],
    *,
    teacher: str | None,
) -> str:
    """The README.md of a trained model. It names no local folder."""
    config, source, run = model.config, arguments.model.model_name_or_path, arguments.run
    encoder = None if config.encoder_config is None or Path(source).exists() else source
    base = "character embeddings" if config.encoder_config is None else encoder or config.encoder_config.model_type
    tuned = config.encoder_config is not None and not config.freeze_encoder
    settings = {
        "freeze_encoder": config.freeze_encoder,
        "frozen_layers": arguments.model.frozen_layers if tuned else None,
        "encoder_layers": config.encoder_config
        and " ".join(map(str, config.encoder_layers or [config.encoder_config.num_hidden_layers])),
        "tag_scheme": config.tag_scheme,
        "dropout": config.dropout,
        "max_seq_length": config.max_seq_length,
        "epochs": round(results["epoch"], 2),
        "early_stopping_patience": run.early_stopping_patience or None,
        "head_learning_rate": run.head_learning_rate,
        "crf_learning_rate": run.crf_learning_rate,
        "unpunctuated_share": run.unpunctuated_share,
        "learning_rate": arguments.values["learning_rate"] if tuned or run.head_learning_rate is None else None,
        **{name: arguments.values[name] for name in _TRAINER},
    }
    facts = CardFacts(
        name=arguments.values["hub_model_id"] or arguments.output_dir.resolve().name,
        encoder=encoder,
        architecture=", ".join([base, *(_PARTS.get(part, part) for part in config.head.split("-"))]),
        recipe=Path(run.recipe).stem,
        labels=config.entity_types,
        settings={name: value for name, value in settings.items() if value is not None},
        results=results,
        corpus_name=corpus.name,
        corpus_description=corpus.description,
        corpus_license=corpus.license,
        corpus_license_id=corpus.license_id,
        corpus_citation=corpus.citation,
        corpus_hub_id=corpus.hub_id,
        language=corpus.language,
        synthetic=corpus.synthetic,
        sizes={
            name: (len(documents), sum(len(doc.text) for doc in documents), sum(len(doc.spans) for doc in documents))
            for name, documents in splits.items()
        },
        teacher=teacher,
    )
    return render_card(facts)
