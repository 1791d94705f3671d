"""The pages of a PDF, through PDFium. Only `documents` calls this, under its limits."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from harness.errors import Refusal
from harness.sessions.events import Image
from harness.workspace import images

_STAMP_CHARACTERS = 200  # A scanner may add a line of real text.


def sections(content: bytes) -> Iterator[tuple[str, int | None]]:
    """The text of each page under a heading, with its number if it is a scan."""
    import pypdfium2

    with _opened(content) as document:
        for index in range(count := len(document)):
            heading = f"Page {index + 1} of {count}"
            try:
                with closing(_page(document, index)) as page:
                    text = _text(page)
                    is_scan = _is_scan(page, text)
            except pypdfium2.PdfiumError:
                yield f"[{heading}: damaged]\n", None
                continue
            body = f"{text}\n" if text else ""
            yield f"[{heading}{': scanned' * is_scan}]\n{body}", index + 1 if is_scan else None


def pictures(content: bytes, numbers: list[int]) -> list[Image]:
    found = []
    with _opened(content) as document:
        for number in numbers:
            with closing(document[number - 1]) as page:
                bitmap = page.render(scale=images.MAX_EDGE / max(page.get_size()))
                found.append(images.encoded(bitmap.to_pil().convert("RGB"), lossless=False))
    return found


@contextmanager
def _opened(content: bytes) -> Iterator[Any]:
    import pypdfium2
    from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            document.init_forms()
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise Refusal(
                "encrypted", "The PDF is encrypted. Ask for a copy without a password."
            ) from None
        raise Refusal(
            "damaged-file", "The PDF is damaged or incomplete. Ask for another copy."
        ) from None


def _page(document: Any, index: int) -> Any:
    """What was filled into a form is no text of its page until that is flattened."""
    import pypdfium2

    if document.formenv:
        with closing(document[index]) as page, suppress(pypdfium2.PdfiumError):
            page.flatten()
    return document[index]


def _text(page: Any) -> str:
    with closing(page.get_textpage()) as characters:
        text: str = characters.get_text_bounded()
    # PDFium joins a word that was broken at the end of a line, and marks the hyphen.
    return text.replace("\r\n", "\n").replace("\x02", "-").replace("\0", "").strip()


def _is_scan(page: Any, text: str) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if not text:
        return any(True for _ in page.get_objects())
    if len(text) > _STAMP_CHARACTERS:
        return False
    bounds = (each.get_bounds() for each in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 3)
