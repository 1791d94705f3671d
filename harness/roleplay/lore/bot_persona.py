"""A card as the persona of a PersonaBot."""

from msgspec import structs

from harness.roleplay.library.records import Card
from harness.roleplay.lore.macros import Macros


def persona_of(card: Card, user: str) -> str:
    """The card's own prompts are part of it only if it is trusted."""
    macros = Macros(
        char=card.char,
        user=user,
        description=card.description,
        personality=card.personality,
        scenario=card.scenario,
        examples=card.mes_example,
    )
    opening, closing = card.overrides
    default = f"You are {card.char}."
    sections = {
        "": card.description,
        "Personality:\n": card.personality,
        "Scenario:\n": card.scenario,
        "Keep in mind:\n": card.depth_prompt,
        "Examples of how you speak:\n": card.mes_example or card.first_mes,
    }
    parts = [
        structs.replace(macros, original=default).expand(opening).strip() or default,
        *(title + macros.expand(text) for title, text in sections.items() if text.strip()),
        structs.replace(macros, original="").expand(closing),
    ]
    text = "\n\n".join(part.strip() for part in parts if part.strip())
    return text.replace("\r\n", "\n").replace("<START>\n", "")
