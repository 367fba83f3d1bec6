"""What a study asks of its raters: the contents of ``study.toml``.

Importing this loads no NumPy, so that the command's help stays quick.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

from mscfast.common.errors import InputError, listing, suggestion
from mscfast.common.options import Options, option
from mscfast.data.collected import RESERVED

MAX_PER_RATER = 5_000
MAX_QUESTIONS = 100
MAX_BUTTONS = 11

CONSENT = """\
In this study you will see pictures and give your opinion of them.

Taking part is voluntary, and you can stop at any time by closing this page. We store your answers, when \
you gave them and how long they took, and the size at which your screen showed each picture. We do not \
store your name or your IP address. If a recruiting platform sent you, we keep its id for you apart from \
your answers.

You will be given a code. If you send it to the researchers, they will delete your answers.
"""
INSTRUCTIONS = """\
You will see pictures one at a time. There are no right or wrong answers: we want your own opinion.

Answer by touch, with the mouse or with the number keys. If you slip, you can go back one picture.
"""
TEXTS = {
    "title": "Rating pictures",
    "agree": "I agree",
    "instructions": "Instructions",
    "start": "Start",
    "start_hint": "Or press Enter or a number key.",
    "training": "Practice",
    "training_first": "The first pictures are for practice.",
    "training_over": "The practice is over. From now on your answers count.",
    "progress": "{number} of {total}",
    "picture": "The picture to rate",
    "back": "Back",
    "next": "Next",
    "unanswered": "Not answered",
    "answer_all": "Please answer every question.",
    "check_scale": "This is an attention check. Please answer {value}.",
    "check_slider": "This is an attention check. Please move the slider all the way to “{value}”.",
    "thanks": "Thank you",
    "saved": "Your answers are saved.",
    "code": "Your code: {code}",
    "complete": "Complete the study",
    "full": "This study has all the ratings that it needs. Thank you for your interest.",
    "busy": "All places are taken just now. Leave this page open, and it will start if one comes free.",
    "taken": "You have begun this study in another browser. Please go on there, or ask the researchers.",
    "offline": "Waiting for the connection. Your answers so far are saved.",
}
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, kw_only=True)
class Question(Options):
    """One question about each picture, answered by a whole number from ``low`` to ``high``."""

    name: str = option("", str, "The name of its column, if there are several questions.")
    text: str = option("", str, "What raters read.")
    low: int = option(1, int, "The lowest answer.", range=(-1000, 1000))
    high: int = option(5, int, "The highest answer.", range=(-1000, 1000))
    low_label: str = option("", str, "The words at the low end.")
    high_label: str = option("", str, "The words at the high end.")
    slider: bool = option(False, bool, "A slider, in place of a button for each answer.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.name.isidentifier():
            raise InputError(f"A question needs a name of letters, digits and _, not {self.name!r}.")
        if self.name.casefold() in RESERVED:
            raise InputError(f"No question can be named {self.name}: the ratings have such a column already.")
        if not self.text.strip():
            raise InputError(f"The question {self.name} has no text.")
        if self.low >= self.high:
            raise InputError(f"The question {self.name} needs a low that is less than its high.")
        if not self.slider and self.high - self.low >= MAX_BUTTONS:
            raise InputError(f"The question {self.name} has over {MAX_BUTTONS} answers. Set slider = true.")


BEAUTY = Question(
    name="beauty",
    text="Rate the beauty of this image from 1 (very ugly) to 5 (very beautiful).",
    low_label="very ugly",
    high_label="very beautiful",
)


@dataclass(frozen=True, kw_only=True)
class Procedure(Options):
    """The settings of a study. The defaults are the MSC protocol.

    Those marked ``fixed`` shape the answers, and cannot change once there are any.
    """

    consent: str = option(CONSENT, str, "What raters agree to. Put your approved text here.")
    instructions: str = option(INSTRUCTIONS, str, "Shown after the consent.", fixed=True)
    ratings_per_picture: int = option(
        100, int, "The study closes when every picture has this many.", range=(1, 100_000), metavar="N"
    )
    per_rater: int = option(14, int, "Pictures that each rater rates.", range=(1, MAX_PER_RATER), metavar="N")
    training: int = option(
        10, int, "Practice pictures, whose answers are kept apart.", range=(0, 100), metavar="N", fixed=True
    )
    training_pictures: tuple[str, ...] = option(
        (), str, "Names of pictures in the set that serve for practice alone.", many=True, fixed=True
    )
    repeats: int = option(
        0, int, "Pictures that each rater rates again at the end.", range=(0, MAX_PER_RATER), metavar="N"
    )
    attention_checks: int = option(
        0, int, "Trials that ask for a stated answer. Failures are recorded.", range=(0, 100), metavar="N"
    )
    viewing_seconds: float = option(
        0.0,
        float,
        "Hide a picture after this long; 0 leaves it until the answer.",
        range=(0, 600),
        fixed=True,
    )
    least_viewing_seconds: float = option(
        0.0, float, "Take no answer before a picture has shown this long.", range=(0, 600), fixed=True
    )
    pause_seconds: float = option(0.25, float, "The empty screen between trials.", range=(0, 10), fixed=True)
    longer_side: int = option(
        1600, int, "Larger pictures are reduced to this many pixels.", range=(16, 8192), fixed=True
    )
    picture_format: str = option(
        "jpg", str, "What raters are sent: jpg (quality 95) or png.", choices=("jpg", "png"), fixed=True
    )
    completion_address: str = option(
        "", str, "Where the last screen leads, such as Prolific's completion URL."
    )
    platform_parameters: tuple[str, ...] = option(
        ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"),
        str,
        "Ids to keep from the page's address. The first names the person.",
        many=True,
    )
    hold_minutes: float = option(
        15.0,
        float,
        "After this long without an answer, a rater's pictures go to others.",
        range=(0.01, 10_080),
    )
    new_raters_per_hour: int = option(
        1000, int, "The most raters who may begin from one IP address.", range=(1, 10**9)
    )
    requests_per_second: int = option(2000, int, "The most requests from one IP address.", range=(10, 10**9))
    language: str = option("en", str, "The language of the texts, for screen readers.")
    questions: tuple[Question, ...] = field(default=(BEAUTY,), metadata={"fixed": True})
    texts: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.questions) <= MAX_QUESTIONS:
            raise InputError(f"A study has 1 to {MAX_QUESTIONS} questions, not {len(self.questions)}.")
        uses = Counter(question.name.casefold() for question in self.questions)
        if twice := [name for name, count in uses.items() if count > 1]:
            raise InputError(f"Several questions are named {listing(twice)}.")
        if not self.consent.strip():
            raise InputError("The consent text is empty.")
        if self.repeats > self.per_rater:
            raise InputError(f"A rater cannot repeat {self.repeats} of {self.per_rater} pictures.")
        if self.completion_address and not re.fullmatch(r"https?://\S+", self.completion_address):
            raise InputError("The completion address must begin with https:// or http://, and hold no space.")
        for name in PLACEHOLDER.findall(self.completion_address):
            if name not in self.platform_parameters:
                raise InputError(f"The completion address has {{{name}}}, which platform_parameters lacks.")
        for name, text in self.texts.items():
            _check_text(name, text)
        object.__setattr__(self, "texts", TEXTS | self.texts)

    def fixed_differences(self, other: "Procedure") -> list[str]:
        """Return the names of the ``fixed`` settings in which another procedure differs."""
        fixed = (declared.name for declared in fields(self) if "fixed" in declared.metadata)
        return [name for name in fixed if getattr(self, name) != getattr(other, name)]


def _check_text(name: str, text: str) -> None:
    if name not in TEXTS:
        raise InputError(f"There is no text {name!r}. {suggestion(name, TEXTS)}")
    for placeholder in PLACEHOLDER.finditer(TEXTS[name]):
        if placeholder[0] not in text:
            raise InputError(f"The text {name} must hold {placeholder[0]}.")


# The names follow Spee et al. (2023). The wording is this package's, but for the poles of emotionality.
_SPEE_POLES = {
    "visual_harmony": ("disharmonious", "harmonious"),
    "depth": ("flat", "deep"),
    "complexity": ("simple", "complex"),
    "colour_saturation": ("muted", "intense"),
    "colour_variety": ("few colours", "many colours"),
    "colour_temperature": ("cold", "warm"),
    "colour_world": ("dark", "light"),
    "brushstroke": ("fine", "rough"),
    "use_of_area": ("little of it used", "all of it used"),
    "abstraction": ("representational", "abstract"),
    "imaginativeness": ("realistic", "imaginative"),
    "symbolism": ("literal", "symbolic"),
    "object_accuracy": ("distorted", "accurate"),
    "liveliness": ("still", "lively"),
    "emotionality": ("emotionless", "emotionally loaded"),
    "valence": ("negative", "positive"),
    "focus": ("scattered", "focused"),
    "creativity": ("not creative", "very creative"),
}
PRESETS = ("msc", "spee")


def preset_values(preset: str, pictures: int) -> dict[str, Any]:
    """Return the settings in which one of `PRESETS` departs from the defaults, for a set of this size."""
    if preset == "msc":
        return {}
    questions = tuple(
        Question(
            name=name,
            text=name.replace("_", " ").capitalize(),
            high=100,
            low_label=low,
            high_label=high,
            slider=True,
        )
        for name, (low, high) in _SPEE_POLES.items()
    )
    return {"questions": questions, "training": 0, "per_rater": pictures, "ratings_per_picture": 78}
