"""What a user's own model and starting weights mean for a verdict, in plain words."""

from nas.confirmation.verdict import points, span
from nas.store.records import FolderRecord, Meeting
from trials.data.dataset import Split

YOUR_MODEL = "your model"
_IMAGES = {"val": "validation images", "test": "test images"}


def withheld(record: FolderRecord, judged: Split) -> str | None:
    """Why scores on this split can carry no verdict, if they cannot."""
    own = record.data.own_splits
    if record.may_have_seen(judged):
        names, consequence = record.familiar, "Every score here may be too high."
    elif record.baseline and not {"val", judged} & set(own):
        names, consequence = (record.baseline.path.name,), "Its score may be far too high."
    else:
        return None
    return (
        f"The verdict is withheld: {' and '.join(names)} has this data's class names, so it was "
        f"probably trained on our {_IMAGES[judged]}. {consequence} Give the data with the split "
        "that it was trained with" + ", and a test split." * (judged == "test" and "val" in own)
    ).removesuffix(".") + "."


def opening(record: FolderRecord) -> list[str]:
    """The comparison with the user's model, with which a verdict begins."""
    if record.baseline is None:
        return []
    yours = f"{YOUR_MODEL} ({record.baseline.path.name})"
    if (meeting := record.baseline.meeting) is None:
        figure = f"{points(record.baseline.validation.map50)} mAP@0.5 on validation images"
        return [f"best.pt has not been compared with {yours}, which scores {figure}."]
    difference, images = meeting.comparison.difference, _IMAGES[meeting.split]
    claim, advice = _claim(meeting, yours)
    return [
        f"{claim}: {points(meeting.ours.map50)} against {points(meeting.yours.map50)} mAP@0.5 on "
        f"{len(record.data.split[meeting.split]):,} {images}, or {points(difference.value, '+')} "
        f"points ({span(difference, '+')}). {advice}".strip()
    ]


def missing(record: FolderRecord) -> list[str]:
    if record.baseline:
        return []
    return ["No pretrained model was compared. --baseline sets the one that you use beside these."]


def _claim(meeting: Meeting, yours: str) -> tuple[str, str]:
    if meeting.comparison.verdict == "worse":
        return f"best.pt is worse than {yours}", "Keep your model."
    if meeting.comparison.verdict == "better":
        return f"best.pt is better than {yours}", ""
    if meeting.comparison.difference.low > 0 and meeting.split == "val":
        flattered = "Its design was picked on those images, so only a test split can show a gain."
        return f"best.pt scores above {yours}", flattered
    return f"No difference is shown between best.pt and {yours}", ""
