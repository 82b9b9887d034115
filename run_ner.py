"""Train a toponym tagger: `accelerate launch run_ner.py [FLAGS | args.json]`, the same as `toponym train`."""

import logging
import sys
from collections.abc import Sequence

from dataset_scripts import describe
from toponym_ner import cli, hub
from toponym_ner.checkpoints import check_output_folder
from toponym_ner.launcher import is_first_rank
from toponym_ner.ranks import use_all_cores
from toponym_ner.training.arguments import parse_flags, resolve
from toponym_ner.training.run import corpus_of, evaluate, train

logger = logging.getLogger("toponym_ner.train")


def main(argv: Sequence[str]) -> int:
    """Check all that can be checked, then train, report and publish."""
    arguments = resolve(parse_flags(argv))
    folder, flags = arguments.output_dir, arguments.values
    if arguments.does("train"):
        check_output_folder(folder, overwrite=arguments.run.overwrite_output_dir)
    pushes = flags["push_to_hub"] and is_first_rank()
    repo, token = flags["hub_model_id"] or folder.resolve().name, flags["hub_token"] or arguments.model.token
    if pushes:
        hub.check_access(repo, token)

    use_all_cores()
    corpus = corpus_of(arguments)
    logger.info("%s", describe(corpus))
    results = train(arguments, corpus) if arguments.does("train") else evaluate(arguments, corpus)

    for name, value in results.items():
        if name.endswith("f1"):
            logger.info("%-20s %.4f", name, value)
    logger.info("Saved in %s", folder)
    if pushes:
        logger.info("Published at %s", hub.push(folder, repo, token=token, private=flags["hub_private_repo"]))
    return 0


if __name__ == "__main__":
    sys.exit(cli.run(lambda: main(sys.argv[1:])))
