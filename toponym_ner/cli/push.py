"""`toponym push`: publish a model to the Hub."""

import argparse
from collections.abc import Sequence


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="toponym push",
        description="Publish a model on the Hugging Face Hub: its weights, tokenizer, code, card and scores only.",
    )
    parser.add_argument("model", metavar="MODEL", help="the folder of a trained, exported or distilled model")
    parser.add_argument("repo", metavar="REPO", help="USER/NAME on the Hub; created if need be")
    parser.add_argument("--private", action="store_true", default=None, help="upload only to a private repository")
    parser.add_argument("--token", "--hub_token", help="default: HF_TOKEN, or the one saved by `hf auth login`")
    args = parser.parse_args(argv)

    from toponym_ner.hub import push  # keeps --help quick

    print(push(args.model, args.repo, token=args.token, private=args.private))
    return 0
