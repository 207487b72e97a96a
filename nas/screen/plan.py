"""What a command is about to do."""

from nas.screen.text import print_facts, print_findings, say
from nas.store.records import DataRecord
from trials.data.dataset import Dataset
from trials.data.sizes import VISIBLE_PIXELS, lost_boxes


def print_data(data: DataRecord) -> None:
    say(f"Data: {data.title}", "bold")
    print_facts(data.facts)
    print_findings(data.findings)


def print_plan(title: str, facts: list[tuple[str, str]], notes: tuple[str, ...]) -> None:
    say()
    say(title, "bold")
    print_facts(facts)
    for note in notes:
        say(f"- {note}", "yellow")
    say()


def lost_defects(dataset: Dataset, imgsz: int) -> tuple[str, ...]:
    """A note, if shrinking to `imgsz` loses any."""
    lost, boxes = lost_boxes(dataset, imgsz), sum(len(i.boxes) for i in dataset.part("train"))
    note = (
        f"At {imgsz} px, {lost:,} of {boxes:,} training boxes ({lost / boxes:.0%}) shrink to under "
        f"{VISIBLE_PIXELS} px across, and will mostly be missed."
    )
    return (note,) if lost else ()
