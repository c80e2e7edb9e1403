import pytest

from benchmarks.defects import audit_sample
from benchmarks.planted.sample import Sample

FILES = {
    "input/stores.csv": "store,sales\nLeeds,4\nYork,9\nHull,8\nBath,1\n",
    "reference/best.txt": "York\nHull\n",
}
STRICT = """
lines = (await out("best.txt")).splitlines()
return [float(sorted(lines) == sorted((await ref("best.txt")).split()))]
"""


@pytest.mark.parametrize(
    ("sentence", "refused"),
    [
        ("Names may be in any case. Blank lines are ignored.", ["other_case", "blank_line"]),
        ("Match stores ignoring case. Blank lines in the input are ignored.", []),
    ],
)
def test_a_grader_is_held_to_what_the_prompt_offers_for_the_answer(sentence, refused):
    prompt = f"List the two best stores of $IN/stores.csv in $OUT/best.txt. {sentence}"

    report = audit_sample(Sample("stores", prompt, STRICT, lambda variant: FILES))

    assert {sign.key.rpartition(":")[2] for sign in report.signs if sign.blocking} == set(refused)
