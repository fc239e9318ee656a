"""An IMS QTI 1.2 package, with the item metadata of both Canvas and Common Cartridge."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skillqg.export.archive import write_zip
from skillqg.export.quiz import Item, Kind, as_html, items, one_line
from skillqg.export.selection import Selection
from skillqg.records import stable_id

_QTI = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
_PACKAGING = "http://www.imsglobal.org/xsd/imscp_v1p1"
_TYPES = {
    Kind.MULTIPLE_CHOICE: ("multiple_choice_question", "cc.multiple_choice.v0p1"),
    Kind.SHORT_ANSWER: ("short_answer_question", "cc.fib.v0p1"),
    Kind.ESSAY: ("essay_question", "cc.essay.v0p1"),
}
# Canvas knows general feedback by this name.
_FEEDBACK, _RESPONSE = "general_fb", "response1"


def _add(parent: Element, path: str, text: str | None = None, **attributes: str) -> Element:
    """Nests the elements of `path`. The text and attributes go to the innermost."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text, parent.attrib = text, attributes
    return parent


def _add_metadata(element: Element, item: Item) -> None:
    question_type, profile = _TYPES[item.kind]
    fields = {"question_type": question_type, "points_possible": "1", "cc_profile": profile}
    if item.kind is Kind.ESSAY:
        fields["qmd_computerscored"] = "No"
    metadata = _add(element, "itemmetadata/qtimetadata")
    for label, entry in fields.items():
        field = _add(metadata, "qtimetadatafield")
        _add(field, "fieldlabel", label)
        _add(field, "fieldentry", entry)


def _add_presentation(element: Element, item: Item, ident: str) -> None:
    presentation = _add(element, "presentation")
    passage = f"<blockquote>{as_html(item.passage)}</blockquote>" if item.passage else ""
    _add(presentation, "material/mattext", passage + as_html([item.question]), texttype="text/html")
    if item.kind is Kind.MULTIPLE_CHOICE:
        response = _add(presentation, "response_lid", ident=_RESPONSE, rcardinality="Single")
        choices = _add(response, "render_choice", shuffle="No")
        for letter, choice in item.choices.items():
            label = _add(choices, "response_label", ident=f"{ident}_{letter}")
            _add(label, "material/mattext", as_html([choice]), texttype="text/html")
    else:
        response = _add(presentation, "response_str", ident=_RESPONSE, rcardinality="Single")
        _add(response, "render_fib/response_label", ident="answer1", rshuffle="No")


def _add_marking(element: Element, item: Item, ident: str) -> None:
    marking = _add(element, "resprocessing")
    _add(
        marking, "outcomes/decvar", varname="SCORE", vartype="Decimal", minvalue="0", maxvalue="100"
    )
    always = SubElement(marking, "respcondition", {"continue": "Yes"})
    _add(always, "conditionvar/other")
    _add(always, "displayfeedback", feedbacktype="Response", linkrefid=_FEEDBACK)
    if item.kind is Kind.ESSAY:
        return
    is_typed = item.kind is Kind.SHORT_ANSWER
    matching = {"case": "No"} if is_typed else {}
    # One condition for each, since tests within one condition must all hold.
    for accepted in item.accepted_answers if is_typed else [f"{ident}_{item.right_letter}"]:
        right = SubElement(marking, "respcondition", {"continue": "No"})
        _add(right, "conditionvar/varequal", accepted, respident=_RESPONSE, **matching)
        _add(right, "setvar", "100", varname="SCORE", action="Set")


def _assessment(selection: Selection, ident: str) -> Element:
    root = Element("questestinterop", xmlns=_QTI)
    assessment = _add(root, "assessment", ident=ident, title=one_line(selection.title))
    section = _add(assessment, "section", ident="root_section")
    for item in items(selection):
        item_ident = f"i{stable_id(ident, item.number)}"
        element = _add(section, "item", ident=item_ident, title=item.name)
        _add_metadata(element, item)
        _add_presentation(element, item, item_ident)
        _add_marking(element, item, item_ident)
        feedback = _add(element, "itemfeedback", ident=_FEEDBACK)
        _add(feedback, "flow_mat/material/mattext", as_html(item.feedback), texttype="text/html")
    return root


def _manifest(ident: str, file: str) -> Element:
    root = Element("manifest", xmlns=_PACKAGING, identifier=f"{ident}_manifest")
    metadata = _add(root, "metadata")
    _add(metadata, "schema", "IMS Content")
    _add(metadata, "schemaversion", "1.1.3")
    _add(root, "organizations")
    resource = _add(root, "resources/resource", identifier=ident, type="imsqti_xmlv1p2", href=file)
    _add(resource, "file", href=file)
    return root


def _document(root: Element) -> bytes:
    indent(root)
    return tostring(root, encoding="UTF-8", xml_declaration=True)


def write_qti(path: Path, selection: Selection) -> None:
    # An import replaces the quiz that has the same identifier, so other content needs another.
    content = [(record.passage_id, record.question, record.answer) for record in selection]
    ident = f"q{stable_id(selection.title, content)}"
    file = f"{ident}/{ident}.xml"
    documents = {"imsmanifest.xml": _manifest(ident, file), file: _assessment(selection, ident)}
    write_zip(path, {name: _document(root) for name, root in documents.items()})
