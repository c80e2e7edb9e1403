"""What rules alone can tell from a task's words."""

import re

# Only suffixes that are not also words or domains, so that "e.g." and "example.org" are no files.
SUFFIXES = (
    "bam|bed|blend|csv|dat|db|dcm|docx?|dwg|dxf|fasta|fastq|geojson|gpkg|gz|h5|html|ifc|inp|ipynb"
    "|jpe?g|jsonl?|log|mat|md|mid|mp[34]|nc|nii|npy|obj|parquet|pdb|pdf|ply|png|pptx|psd|py|sav|shp"
    "|sql|sqlite|step|stl|stp|svg|tar|tex|tiff?|toml|tsv|txt|vcf|wav|xlsx?|xml|ya?ml|zip"
)
FILE_NAME = re.compile(
    rf"(?<![\w.*<>{{}}/-])(?:[\w.-]{{1,80}}/){{0,9}}\w[\w.-]{{0,120}}\.(?:{SUFFIXES})(?!\.?\w)",
    re.I,
)
VAGUE = re.compile(
    r"\b(?:acceptabl[ey]|adequate(?:ly)?|appropriate(?:ly)?|as needed|best practices?|convincing"
    r"|good|high[- ]quality|looks? (?:right|correct|good|fine)|makes? sense|nice(?:ly)?|polished"
    r"|professional(?:ly)?|reasonabl[ey]|satisfactory|sensible|suitabl[ey]"
    r"|well[- ](?:written|organi[sz]ed|structured)|etc)\b",
    re.I,
)
UNBOUNDED = re.compile(
    r"\b(?:accurate(?:ly)?|approximately|close (?:to|enough)|roughly|similar to|tolerance)\b", re.I
)


def named_files(text: str) -> list[str]:
    return list(dict.fromkeys(FILE_NAME.findall(text)))


def vague_phrases(text: str) -> list[str]:
    """Words that two judges would read differently, unless their sentence gives a number."""
    found = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", re.sub(r"(?m)^[ \t]*\d+[.)]", "", text)):
        if not re.search(r"\d", sentence):
            found += VAGUE.findall(sentence) + UNBOUNDED.findall(sentence)
    return list(dict.fromkeys(phrase.lower() for phrase in found))


def mentions(text: str, name: str) -> bool:
    """Whether a person's name is there, in either order and however its words are joined."""
    words = [re.escape(word) for word in re.findall(r"[^\W_]+", name)]
    if len("".join(words)) < 4:
        return False
    forms = [words, words[-1:] + words[:-1], [words[0], words[-1]] if len(words) > 2 else words]
    pattern = "|".join(r"[\W_]{0,3}".join(form) for form in forms)
    return bool(re.search(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", text, re.I))
