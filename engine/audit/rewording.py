"""Changes to English text, with no model: some keep its meaning, and some do not."""

import random
import re
from collections.abc import Callable

FILLER = "lorem ipsum dolor sit amet consectetur adipiscing elit sed tempor"
SENTENCE = re.compile(r"(?P<lead>[\s>*•-]*(?:[\w *]{1,30}:[* ]+)?)(?P<body>.+?(?:[.!?](?=\s)|$))")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|would|should|must|could|can(?= ))\b", re.I)
NEGATION = re.compile(r"(?<=\w) (?:not|never)\b|(?<=is|re|as|ld)n't\b|(?<=\bcan)not\b")
SUBJECT = re.compile(r"(?:We|I|They)(?= [a-z]+(?<!ed)\b)(?! ha[dv])")
CLAUSES = re.compile(r"(?P<first>[^,]+?),? (?P<joint>because|since|so|and) (?P<second>.+?)([.!]?)")
SAME = {
    "because of": "owing to",
    "because": "for the reason that",
    "due to": "owing to",
    "but": "and yet",
    "so": "and therefore",
    "after": "following",
    "before": "prior to",
    "shows": "indicates",
    "must": "has to",
    "should": "ought to",
    "also": "in addition",
    "during": "in the course of",
    "when": "at the time when",
}
SAME_WORD = re.compile(rf"(?<=\w )(?:{'|'.join(SAME)})(?= [A-Za-z])")


def unrelated(text: str) -> str:
    choose, words = random.Random(0).choice, FILLER.split()
    lines = text[: 2**20].splitlines()
    return "".join(
        " ".join(choose(words) for _ in range(len(line) // 5 + 1)) + "\n" for line in lines
    )


def denied(text: str) -> str:
    """Each statement turned into its opposite. Headings and tables stay as they are."""
    return _by_sentence(text, _deny)


def _deny(sentence: str) -> str:
    if NEGATION.search(sentence):
        return NEGATION.sub("", sentence, count=1)
    if verb := AUXILIARY.search(sentence):
        return f"{sentence[: verb.end()]} not{sentence[verb.end() :]}"
    if subject := SUBJECT.match(sentence):
        return f"{subject[0]} do not{sentence[subject.end() :]}"
    return f"not {sentence}" if len(sentence.split()) < 4 else f"It is not true that {sentence}"


def _in_other_words(sentence: str) -> str:
    sentence = SAME_WORD.sub(lambda word: SAME[word[0]], sentence)
    return f"Put simply, {_lowered(sentence)}" if len(sentence.split()) > 4 else sentence


def _turned_round(sentence: str) -> str:
    found = CLAUSES.fullmatch(sentence)
    if not found or min(len(found[part].split()) for part in ("first", "second")) < 3:
        return _stressed(sentence)
    first, second = _lowered(found["first"]), found["second"]
    joint = {"and": ", and also", "so": ", because"}.get(found["joint"], ", and that is why")
    return f"{second[0].upper()}{second[1:]}{joint} {first}{found[4]}"


def _stressed(sentence: str) -> str:
    joint = AUXILIARY.search(sentence) or re.search(r"(?<= )(?:and|that|because)\b", sentence)
    if not joint:
        return re.sub(r"(?<=\w )(?:the|an?)(?= \w)", r"\g<0> said", sentence, count=1)
    return f"{sentence[: joint.end()]}, as it turns out,{sentence[joint.end() :]}"


def _lowered(sentence: str) -> str:
    return re.sub(r"^(?:The|An?|We|It|This|Our)\b", lambda word: word[0].lower(), sentence)


def paraphrases() -> list[Callable[[str], str]]:
    """Each keeps the meaning, the names and the figures, and changes other words than the rest."""
    return [
        lambda text: _by_sentence(text, _turned_round),
        lambda text: _by_sentence(text, lambda sentence: _in_other_words(_stressed(sentence))),
    ]


def _by_sentence(text: str, change: Callable[[str], str]) -> str:
    def changed(line: str) -> str:
        if line.lstrip().startswith(("#", "|", "<", "`")) or not re.search(r"[^\W\d]", line):
            return line
        return SENTENCE.sub(lambda found: found["lead"] + change(found["body"]), line)

    return re.sub(r"[^\r\n]*[^\s]", lambda line: changed(line[0]), text)
