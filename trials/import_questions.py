"""What an import cannot tell from its file. It asks, and does not guess."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    # What each answer means, by its value.
    choices: list[tuple[str, str]]

    def __str__(self) -> str:
        choices = "; ".join(f"“{value}” ({meaning})" for value, meaning in self.choices)
        return f"{self.text} Answer “{self.key}” with one of: {choices}."


@dataclass
class Questions:
    answers: Mapping[str, str] = field(default_factory=dict)
    asked: dict[str, Question] = field(default_factory=dict)
    unanswered: dict[str, Question] = field(default_factory=dict)

    def ask(self, key: str, text: str, choices: Mapping[str, str], default: str = "") -> str:
        """The answer, or "" while there is none."""
        self.asked[key] = question = Question(key, text, list(choices.items()))
        if (answer := self.answers.get(key, default)) in choices:
            return answer
        self.unanswered[key] = question
        return ""
