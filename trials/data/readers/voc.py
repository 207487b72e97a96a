"""Pascal VOC: an XML file per image, as LabelImg, CVAT and Roboflow save it."""

from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from search_spaces.errors import UserError
from trials.data.findings import refuse
from trials.data.limits import MAX_TEXT_BYTES, MAX_XML_ELEMENTS
from trials.data.names import path_parts
from trials.data.readers.labels import (
    Labels,
    Mark,
    Reader,
    Reading,
    check_box_count,
    enclosing,
    number,
    stated_size,
)
from trials.data.readers.pairing import Pairing
from trials.data.tree import File, Tree

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


class _Builder(TreeBuilder):
    """Notes each element's line, and stops at the limit before a huge file is in memory."""

    def __init__(self, file: File) -> None:
        super().__init__()
        self.file = file
        self.elements = self.objects = 0
        self.parser = DefusedXMLParser(target=self)

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        tag = tag.rpartition("}")[2].lower()
        self.elements += 1
        if self.elements > MAX_XML_ELEMENTS:
            raise UserError(f"{self.file.path}: over the limit of {MAX_XML_ELEMENTS:,} elements.")
        if tag == "object":
            self.objects += 1
            check_box_count(self.objects, self.file.path)
        return super().start(tag, {"line": str(self.parser.parser.CurrentLineNumber)})


def _labelled_stems(tree: Tree) -> set[str]:
    stems = {file.stem for file in tree.with_suffix(".xml")}
    return {stem for stem in stems if tree.images_named(stem)} or stems


def _read(tree: Tree) -> Reading:
    pairing, faults = Pairing(tree), []
    for file in tree.with_suffix(".xml"):
        try:
            root = _parse(file)
            if root.tag == "annotation":
                pairing.add_file(_labels(file, root), _reference(root))
            elif tree.images_named(file.stem):
                raise UserError(f"{file.path}: not Pascal VOC, which starts with <annotation>.")
        except UserError as error:
            faults.append(str(error))
    refuse(faults)
    labels, copies, findings = pairing.finish()
    return Reading(labels, left_out=copies, findings=findings)


def _parse(file: File) -> Element:
    parser = _Builder(file).parser
    try:
        parser.feed(file.content(MAX_TEXT_BYTES))
        root: Element = parser.close()
    except DefusedXmlException:
        raise UserError(f"{file.path}: declares XML entities, which are not expanded.") from None
    except ParseError as error:
        cause = str(error).rpartition(":")[0]
        raise UserError(f"{file.path}, line {error.position[0]}: not valid XML: {cause}.") from None
    except ValueError, LookupError:
        raise UserError(f"{file.path}, line 1: unsupported encoding. Save it as UTF-8.") from None
    return root


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _line(element: Element) -> str:
    return f"line {element.get('line')}"


def _reference(root: Element) -> str:
    name, path = _text(root, "filename"), _text(root, "path")
    if len(path_parts(path)) > 1 and (not name or path_parts(path)[-1:] == path_parts(name)):
        return path
    return f"{_text(root, 'folder')}/{name}" if name else path


def _labels(file: File, root: Element) -> Labels:
    marks = tuple(_mark(file, element) for element in root.iter("object") if len(element))
    size = root.find("size")
    if size is None:
        return Labels(file, marks)
    stated = stated_size(_text(size, "width"), _text(size, "height"), f"{file.path}, {_line(size)}")
    return Labels(file, marks, size=stated, size_place=_line(size))


def _mark(file: File, element: Element) -> Mark:
    place = f"{file.path}, {_line(element)}"
    name, box = _text(element, "name"), element.find("bndbox")
    if not name:
        raise UserError(f"{place}: this <object> has no <name>.")
    if box is None:
        raise UserError(f"{place}: this <object> has no <bndbox>.")
    corners = []
    for tag in _CORNERS:
        corner = box.find(tag)
        if corner is None:
            raise UserError(f"{file.path}, {_line(box)}: this <bndbox> has no <{tag}>.")
        corners.append(number((corner.text or "").strip(), f"{file.path}, {_line(corner)}"))
    return Mark(name, enclosing(corners), _line(element))


READER = Reader("voc", (".xml",), _labelled_stems, _read)
