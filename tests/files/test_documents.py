"""PDF and Office files, read as text."""

import datetime
import io
import resource
import subprocess
import sys
import zipfile
import zlib

import pptx
import pytest
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile

from harness.errors import Refusal
from harness.workspace import documents
from harness.workspace.pages import TextPosition
from tests.kit import papers


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Costs").write_row(0, 0, ["Rent", 900.5])
        sheet = book.add_worksheet("北京")
        sheet.write(0, 0, datetime.date(2024, 2, 1), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write_formula(0, 1, "=Costs!B1*2", None, 1801)
    return file.getvalue()


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Ship in May"
    slide.notes_slide.notes_text_frame.text = "Mention the risk"
    return papers.saved(deck)


def locked_word():
    OOXMLFile(io.BytesIO(papers.word("Private"))).encrypt("password", file := io.BytesIO())
    return file.getvalue()


def locked_pdf():
    keys = f"/O<{'ab' * 32}>/U<{'cd' * 32}>"
    return papers.pdf("a", trailer=f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>")


def zip_bomb():
    source = zipfile.ZipFile(io.BytesIO(papers.word("a")))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for name in source.namelist():
            with bomb.open(name, "w") as part:
                part.write(source.read(name))
                part.writelines([b" " * 2**20] * 200 * (name == "word/document.xml"))
    return file.getvalue()


async def test_each_kind_is_read_in_one_call(use, project):
    for content, parts in [
        (papers.pdf("Due in May", "", "Signed"), ["[Page 1 of 3]\nDue in May\n[Page 2 of 3]\n["]),
        (papers.word("Grüße, 北京", r"_a_ [b] C:\new"), ["Grüße, 北京", r"_a_ [b] C:\new"]),
        (
            workbook(),
            ["hidden sheets", "Costs", "| Rent | 900.5 |", "北京", "| 2024-02-01 | 1801 |"],
        ),
        (slides(), ["Plan", "Ship in May", "Mention the risk"]),
    ]:
        (project / "a").write_bytes(content)
        text = (await use("read_file", path="a"))["text"]
        assert all(part in text for part in parts), text


async def test_the_other_file_tools_say_that_it_is_a_document(use, project):
    (project / "a.pdf").write_bytes(content := papers.pdf("Due in May"))
    assert "not searched" in (await use("grep", pattern="May"))["note"]
    refused = await use.refusal("edit_file", path="a.pdf", old_text="May", new_text="June")
    assert (refused, (project / "a.pdf").read_bytes()) == ("binary-file", content)


@pytest.mark.parametrize("make", [papers.pdf, papers.word])
def test_the_pages_of_a_long_one_add_up(make):
    content = make(*(f"Clause {n} says what is owed, and by when." for n in range(300)))
    pages = [documents.read(content, TextPosition(1), None, 4000, False).page]
    while pages[-1].next:
        pages.append(documents.read(content, pages[-1].next, None, 4000, False).page)
    text = "".join(page.text for page in pages)
    assert len(pages) > 3 and text == documents.extract(content).text and "Clause 299" in text
    with pytest.raises(Refusal, match="has only"):
        documents.read(content, TextPosition(9999), None, 4000, False)


def test_what_was_filled_into_a_form_is_read():
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(n)/V(Ada Lovelace)/F 4/Rect[20 600 300 620]>>"
    form = "/AcroForm<</Fields[]/DA(/F 10 Tf)/DR<</Font<</F 3 0 R>>>>>>"
    content = papers.pdf("Name:", catalog=form, page=f"/Annots[{field}]")
    assert "Ada Lovelace" in documents.extract(content).text


async def test_a_scan_goes_only_to_a_model_that_takes_images(world, use, project):
    (project / "a.pdf").write_bytes(papers.scan(5))
    page = await use("read_file", path="a.pdf")
    assert "[Page 5 of 5: scanned]" in page["text"] and "not take images" in page["note"]
    await world.add_model(images=True)
    await use("read_file", path=".")  # The next step has the changed model.
    await use("read_file", path="a.pdf")
    page, pictures = papers.last_shown(use.request)
    assert (pictures, page["next"]) == (4, {"line": 5})


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (locked_pdf, "encrypted"),
        (locked_word, "encrypted"),
        (lambda: papers.pdf("a")[:60], "damaged-file"),
        (lambda: papers.word("a")[:3000], "damaged-file"),
        (lambda: workbook()[:-200], "damaged-file"),
        (lambda: b"PK\3\4\0\0", "binary-file"),
        (zip_bomb, "too-large"),
    ],
)
async def test_what_cannot_be_read_names_its_cause(use, project, make, code):
    (project / "a").write_bytes(make())
    assert await use.refusal("read_file", path="a") == code


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux enforces the limit")
async def test_a_pdf_that_inflates_without_end_costs_only_its_worker(use, project):
    packer = zlib.compressobj()
    first, again = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    stream = first + again * 3000
    bomb = b"<</Filter/FlateDecode/Length %d>>\nstream\n%s" % (len(stream), stream)
    (project / "a").write_bytes(papers.pdf("").replace(b"<</Length 0>>\nstream\n", bomb))
    assert await use.refusal("read_file", path="a") in ("worker-failed", "too-large")
    (project / "a").write_bytes(papers.pdf("Fine"))
    assert "Fine" in (await use("read_file", path="a"))["text"]


@pytest.mark.slow
def test_the_host_starts_without_the_readers():
    check = "import sys, gateway.daemon, actors.tools.catalog as c; c.gather(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert "actors.tools.files" in loaded
    assert {"anydoc", "chardet", "pypdfium2", "PIL"}.isdisjoint(loaded)
    assert {"ddgs", "actors.net.searching", "harness.skills.installing"}.isdisjoint(loaded)
