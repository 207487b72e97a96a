from random import Random

import pytest

from search_spaces.choices import STAGES
from search_spaces.design import Design
from search_spaces.errors import UserError
from search_spaces.space_file import load_space, parse_pins

MINE = """\
choices:
  layer6+layer8: [C3k2, C3k2_DIMB]
  width: [0.125, 0.25]
  attention: [on, off]
references:
  plain: {}
  mixed:
    layer6+layer8: C3k2_DIMB
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_space(path)

    return write_and_load


@pytest.mark.parametrize(("name", "base"), [("odf", "yolo11n"), ("didw", "yolo11s")])
def test_a_papers_ablation_has_eight_designs_and_the_references_of_steel(name, base):
    space = load_space(name).sized(128)
    designs, references = set(space.designs()), space.reference_designs()
    assert len(designs) == space.combinations == 8
    steel = load_space("steel").sized(128).reference_designs()
    assert references == {base: steel[base], name: steel[name]}
    assert set(references.values()) <= designs


def test_a_users_file_gives_its_designs_and_references(load):
    space = load(MINE).sized(96)
    designs = set(space.designs())
    assert (space.name, len(designs)) == ("mine", 8)
    assert all(design.choices["layer6"] == design.choices["layer8"] for design in designs)
    assert space.reference_designs() == {
        "plain": Design.of({"imgsz": 96}),
        "mixed": Design.of({"imgsz": 96, "layer6": "C3k2_DIMB", "layer8": "C3k2_DIMB"}),
    }


@pytest.mark.parametrize(
    "content",
    [
        MINE.replace("\n", "\r\n"),
        MINE.encode("utf-8-sig"),
        MINE.encode("utf-16"),
        MINE.replace("6+l", "6 + l"),
        MINE.replace("[on, off]", "[True, 'no', yes]"),
        MINE.replace("0.25]", "'0.250']"),
        MINE.replace("plain: {}", "plain:"),
        MINE.replace("C3k2_DIMB", "c3k2_dimb"),
    ],
    ids=["CRLF", "BOM", "UTF-16", "spaced tie", "switches", "quoted", "bare reference", "case"],
)
def test_other_spellings_give_the_same_space(content, load):
    assert load(content) == load(MINE)


@pytest.mark.parametrize(
    ("line", "sizes"),
    [
        ("", (224,)),
        ("imgsz: Top", (224,)),
        ("imgsz: '96'", (96,)),
        ("imgsz: auto", (128, 160, 192, 224)),
        ("imgsz: [64, 96]", (64, 96)),
    ],
)
def test_input_sizes_and_references_at_the_largest(line, sizes, load):
    space = load(MINE.replace("choices:", f"choices:\n  {line}")).sized(224)
    assert space.options["imgsz"] == sizes
    assert space.reference_designs()["plain"].imgsz == sizes[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("choises: {width: 0.25}", "unknown key 'choises'. Did you mean 'choices'?"),
        ("references: {a: {}}", "choices: list at least one"),
        ("choices: [width]", "choices: expected indented lines"),
        ("choices: {widht: 0.25}", "choices.widht: unknown choice 'widht'. Did you mean 'width'?"),
        ("choices: {width: []}", "choices.width: list at least one value"),
        ("choices: {width: [0.25, 2]}", "choices.width: expected a number from"),
        ("choices: {width: .nan}", "choices.width: expected a number from"),
        ("choices: {layer2: C3k2DIMB}", "choices.layer2: unknown value 'C3k2DIMB'. Did you mean"),
        ("choices: {imgsz: automatic}", "choices.imgsz: expected auto, top or sizes"),
        ("choices:\n  width:\xa00.25\n  towers: half", "The file has no-break spaces"),
        (MINE + "  wide: {width: }", "references.wide.width: the value is missing"),
        ("choices: {layer2: ASSPPF}", "choices.layer2: unknown value 'ASSPPF'"),
        ("choices: {imgsz: 200}", "choices.imgsz: expected a multiple of 32"),
        ("choices: {aux_head: maybe}", "choices.aux_head: expected on or off"),
        ("choices: {odconv_kernels: 1.5}", "choices.odconv_kernels: expected a whole number"),
        ("choices: {layer2: C3k2, layer2+layer4: C3k2}", "layer2+layer4: layer2 is listed twice"),
        ("choices: {aux_head+attention: on}", "choices.aux_head+attention: only layers"),
        (
            "choices:\n  width: 0.25\n  width: 0.5",
            'line 3: not valid YAML: found duplicate key "width',
        ),
        ("choices:\n\twidth: 0.25", "line 2: not valid YAML"),
        ("choices: !!python/name:os.getcwd", "line 1: not valid YAML"),
        ("", "expected lines of the form"),
        (MINE + "  best: {}", "references.best: a name starts with a letter"),
        (MINE + "  wide: 0.5", "references.wide: expected indented lines"),
        (MINE + "  wide: {widht: 0.5}", "references.wide.widht: unknown choice"),
        (MINE + "  wide: {width: 0.5}", "references.wide.width: a reference must be a point"),
        (
            MINE + "  half: {layer6: C3k2_DIMB}",
            "references.half.layer6: a reference must be a point",
        ),
    ],
)
def test_a_mistake_names_the_file_and_the_key(content, message, load):
    with pytest.raises(UserError, match=r"mine\.yaml") as error:
        load(content)
    assert message in str(error.value)


def test_an_unknown_space_lists_the_known_ones():
    with pytest.raises(UserError, match=r"Did you mean 'steel'\? Known: steel, odf, didw"):
        load_space("steal")


def test_pins_fix_choices_for_samples_and_references_alike():
    space = load_space("didw").pinned(parse_pins(["width=0.125", "layer2 = OD_WT_Fuse"])).sized(64)
    for design in (*space.designs(), *space.reference_designs().values()):
        assert (design.choices["width"], design.choices["layer2"]) == (0.125, "OD_WT_Fuse")
        assert len({design.choices[stage] for stage in STAGES[1:]}) == 1
        assert space.outside(design) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["width"], "--fix width: expected CHOICE=VALUE"),
        (["widht=0.25"], "--fix widht: unknown choice"),
        (["width=wide"], "--fix width: expected a number"),
        (["width=0.25", "width=0.5"], "width is pinned to both 0.25 and 0.5"),
    ],
)
def test_a_wrong_pin_is_named(settings, message):
    with pytest.raises(UserError, match=message):
        parse_pins(settings)


def test_a_design_and_its_point_lead_to_each_other():
    space, random = load_space("steel").sized(224), Random(0)
    for design in (space.sample(random) for _ in range(200)):
        assert space.design(space.point(design)) == design
        assert space.outside(design) == []
