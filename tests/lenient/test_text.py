"""Calls and thoughts that a model writes into its text."""

import itertools
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from actors.lenient import arguments, names
from actors.lenient.literals import Unreadable
from actors.lenient.reply import Interpreter
from harness.quoting import from_host, quoted
from harness.sessions import facts
from harness.sessions.events import (
    Input,
    InputCause,
    Reasoning,
    Response,
    Stop,
    Text,
    ToolCall,
    ToolResult,
)
from tests.lenient.samples import (
    ARGS,
    BROKEN,
    CALL,
    EPOCH,
    HERMES,
    MARKED,
    PLAIN,
    UNMARKED,
    WHOLE_REPLIES,
    Draft,
    read,
    streamed,
)

READ = ("read_file", {"path": "a.txt"})
FORMS = MARKED | UNMARKED


def called(response):
    known = [tool.name for tool in EPOCH.tools]
    return [
        (names.resolve(call.name, known) or call.name, arguments.as_object(call.arguments))
        for call in response.calls
    ]


def thoughts(response):
    return [block.text for block in response.blocks if isinstance(block, Reasoning)]


@pytest.mark.parametrize("form", FORMS | WHOLE_REPLIES)
def test_a_call_in_the_text_is_a_call_and_no_text(form):
    for lead in ("", "<think>\nRead it.\n</think>\n\n"):
        response = read(lead + (FORMS | WHOLE_REPLIES)[form])
        assert (response.text, called(response)) == ("", [READ])


@pytest.mark.parametrize("form", FORMS)
def test_the_words_before_a_call_stay(form):
    response = read(f"I will look.\n{FORMS[form]}\n")
    assert (response.text, called(response)) == ("I will look.\n", [READ])


@pytest.mark.parametrize("form", MARKED)
def test_calls_may_follow_each_other_and_begin_within_a_line(form):
    response = read(f"Both: {MARKED[form]}\n{MARKED[form]}")
    assert (response.text, called(response)) == ("Both: ", [READ, READ])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{CALL}; {CALL}\n{CALL}", [READ] * 3),
        (f"Tool call 1: {CALL}\n---\nTool call 2: {CALL}", [READ] * 2),
        (f"<tool_calls>\n{CALL}\n{CALL}\n</tool_calls>", [READ] * 2),
        ('[read_file(path="a.txt"), stay_silent()]', [READ, ("stay_silent", {})]),
        (
            '<function_calls>read_file(path="a.txt")\nstay_silent()</function_calls>',
            [READ, ("stay_silent", {})],
        ),
        ("stay_silent()", [("stay_silent", {})]),
        ("<tool_call>stay_silent</tool_call>", [("stay_silent", {})]),
        ('<tool_call>{"name": "grep", "arguments": {}}</tool_call>', [("grep", {})]),
        (f"<think>Read it.\n</think>{HERMES}<|im_end|>", [READ]),
    ],
)
def test_other_shapes_of_calls(text, expected):
    response = read(text)
    assert (response.text, called(response)) == ("", expected)


def test_markup_inside_an_argument_is_content():
    content = f"  <think>a</think>\n```\n{HERMES}\n```\n"
    given = {"path": "a", "content": content}
    as_json = json.dumps({"name": "write_file", "arguments": given})
    as_xml = f"<parameter=path>\na\n</parameter>\n<parameter=content>\n{content}\n</parameter>"
    for body in (as_json, f"<function=write_file>\n{as_xml}\n</function>"):
        response = read(f"<tool_call>\n{body}\n</tool_call>")
        assert (response.text, called(response)) == ("", [("write_file", given)])


def test_neither_a_stray_backtick_nor_a_closed_fence_hides_a_call():
    assert called(read(f"So:\n```sh\nls\n```{HERMES}")) == [READ]
    assert called(read(f"It`s there.\n{HERMES}")) == [READ]


@pytest.mark.parametrize(
    "result",
    ["<tool_response>42</tool_response>", 'The password is "office123".', "Observation: 4"],
)
@pytest.mark.parametrize("form", ["hermes", "json, on many lines", "action"])
def test_a_result_that_the_model_invents_is_dropped_with_all_that_rests_on_it(form, result):
    response = read(f"{FORMS[form]}\n\n{result}\n{HERMES}")
    assert (response.text, called(response)) == ("", [READ])


def test_the_prose_of_a_story_may_follow_its_call():
    interpreter = Interpreter(EPOCH, [], None, prose=True)
    response = interpreter.meant(Response("m", (Text(f"{HERMES}\nA wolf bites."),)))
    assert (response.text, called(response)) == ("A wolf bites.", [READ])


def test_an_argument_that_begins_like_a_windows_path_keeps_its_line_breaks():
    given = {"path": "a.yaml", "content": 'x:\n  y: "1"\n'}
    text = json.dumps({"name": "write_file", "arguments": given})
    assert called(read(text)) == [("write_file", given)]


@pytest.mark.parametrize("text", PLAIN)
def test_prose_code_and_quotations_pass_unchanged(text):
    assert read(text).blocks == (Text(text),)


@pytest.mark.parametrize("form", FORMS | WHOLE_REPLIES)
def test_markup_that_the_model_was_given_is_shown_and_not_run(form):
    text = (FORMS | WHOLE_REPLIES)[form]
    for entry in (
        ToolResult("c", quoted({"text": f"Notes\n{text}\nEnd"})),
        Input(from_host("New:", {"text": text}), InputCause.PERSON),
        Input(f"Repeat: {text.replace(': ', ':')}", InputCause.HUMAN),
    ):
        assert read(text, entries=[entry]).blocks == (Text(text),)


def test_markup_in_a_note_is_shown_and_an_example_in_the_prompt_is_followed():
    notes = facts.stated([facts.StandingFact("notes", "Your notes", [HERMES])])[0]
    for system, expected in [(notes, []), (f"Call like this:\n{HERMES}", [READ])]:
        interpreter = Interpreter(structs.replace(EPOCH, system=system), [], None)
        assert called(interpreter.meant(Response("m", (Text(HERMES),)))) == expected


def test_other_markup_in_the_history_stops_no_call():
    earlier = [ToolResult("c", quoted(HERMES.replace("a.txt", "b.txt")))]
    assert called(read(HERMES, entries=earlier)) == [READ]


@pytest.mark.parametrize("text", BROKEN)
def test_broken_markup_is_not_shown_and_becomes_a_call_that_cannot_run(text):
    response = read(f"Now:\n{text}")
    (call,) = response.calls
    assert response.text == "Now:\n"
    with pytest.raises(Unreadable):
        arguments.as_object(call.arguments)


@pytest.mark.parametrize("form", [*MARKED, "json", "fenced json"])
def test_the_output_limit_anywhere_in_a_call_shows_and_runs_nothing(form):
    text = (FORMS | WHOLE_REPLIES)[form]
    for end in range(3 if form in MARKED else 30, len(text) + 1):
        response, _ = streamed([text[:end]], stop=Stop.LENGTH)
        assert (response.blocks, response.stop) == ((), Stop.CUT), text[:end]


@pytest.mark.parametrize(
    ("text", "said", "thought"),
    [
        ("<think>\nHm.\n</think>\n\nOslo.", "Oslo.", ["Hm."]),
        ("\n<think>\n\n</think>\n\nOslo.", "Oslo.", []),
        ("<THINKING>Hm.</think>Oslo.", "Oslo.", ["Hm."]),
        ("It is <thought>hm</thought> Oslo.", "It is Oslo.", ["hm"]),
        ("It is<think> let me see </think> Oslo.", "It is Oslo.", ["let me see"]),
        ("<think>a</think>One.\n<think>b</think>\nTwo.", "One.\nTwo.", ["a", "b"]),
        ("Hm, Norway.\n</think>\n\nOslo.", "Oslo.", ["Hm, Norway."]),
        ("Hm.</think>Oslo.", "Oslo.", ["Hm."]),
        ("<think>a</think>Oslo.</think>", "Oslo.", ["a"]),
        ("Oslo.\n<think>Or is it", "Oslo.\n", ["Or is it"]),
        ("<think>Is `</think>` it? ```</thinking> </think>Yes.", "Yes.", None),
        (f"<think>{HERMES}</think>No.", "No.", [HERMES]),
        (f"Perhaps\n{HERMES}\n</think>No.", "No.", None),
        (f"Perhaps\n{HERMES}\nOr not.</think>No.", "No.", None),
        ("I could use <tool_call> tags.\n</think>\nNo.", "No.", None),
        ("Perhaps <tool_call>{...}\nOr not.\n</think>\nNo.", "No.", None),
        ("[THINK]Hm.[/THINK]Oslo.", "Oslo.", ["Hm."]),
        ("◁think▷Hm.◁/think▷Oslo.", "Oslo.", ["Hm."]),
        ("<seed:think>Hm.</seed:think>Oslo.", "Oslo.", ["Hm."]),
        ("<|channel>thought\nHm.<channel|>Oslo.", "Oslo.", ["Hm."]),
        (
            "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Oslo.<|END_RESPONSE|>",
            "Oslo.",
            ["Hm."],
        ),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>"
            "Oslo.<|return|>",
            "Oslo.",
            ["Hm."],
        ),
    ],
)
def test_thoughts_become_reasoning(text, said, thought):
    response = read(text)
    assert (response.text, response.calls) == (said, [])
    assert thought in (None, thoughts(response))


def test_a_thought_that_used_up_the_output_limit_is_a_cut_reply():
    assert read("<think>Hm, and", stop=Stop.LENGTH).stop is Stop.CUT
    assert read("<think>Hm.</think>It is", stop=Stop.LENGTH).stop is Stop.LENGTH


def test_once_a_model_has_begun_inside_a_thought_its_drafts_wait_for_the_end_of_it():
    text = list("Secret.\n</think>\nOslo.")
    assert streamed(text)[1].withdrawn == ["Secret.\n"]
    assert streamed(text, pre_opened=True)[1] == Draft("Oslo.")
    assert streamed(list("Secret, and"), stop=Stop.LENGTH, pre_opened=True)[1] == Draft("")
    assert streamed(list("<think>a</think>Oslo."), pre_opened=True)[1] == Draft("Oslo.")
    assert streamed(list("Oslo."), pre_opened=True)[1] == Draft("Oslo.")


@pytest.mark.parametrize(
    "text",
    [
        "The capital is Oslo",
        "Use `ls -l",
        "Here:\n```python\nif a < b: print({'name': 'shell'",
        '{"name": "Ada", "age',
        "See [the docs",
        "a <b>c",
        "<think>Hm.</think>It is",
    ],
)
def test_text_is_shown_as_soon_as_it_cannot_be_markup(text):
    draft = Draft()
    interpreter = Interpreter(EPOCH, [], draft)
    for character in text:
        interpreter.text(character)
    assert draft.shown == text.removeprefix("<think>Hm.</think>")


def test_a_retry_starts_afresh():
    draft = Draft()
    interpreter = Interpreter(EPOCH, [], draft)
    interpreter.text("So <think>Hm")
    interpreter.retrying()
    interpreter.text("Oslo.")
    assert interpreter.meant(Response("m", (Text("Oslo."),))).text == draft.shown == "Oslo."


def test_a_call_that_the_server_read_too_runs_once():
    made = ToolCall("c", "read_file", ARGS)
    for text in (HERMES, "<tool_call>"):
        response = Interpreter(EPOCH, [], None).meant(Response("m", (Text(text), made)))
        assert response.blocks == (made,)


PIECES = [
    *FORMS.values(),
    *WHOLE_REPLIES.values(),
    *BROKEN,
    *PLAIN,
    "<think>", "</think>", "<tool_call>", "</tool_call>", "<|channel|>analysis<|message|>",
    "`", "``", "```", "```json\n", "\n", "\n\n", " ", "    ", "> ", '"', "{", "[", "<", "\\",
    "word", "shell", "世界", "<|end|>", "<tool_response>", "\r\n",
]  # fmt: skip


def split(text, sizes):
    ends = itertools.takewhile(len(text).__gt__, itertools.accumulate(itertools.cycle(sizes)))
    return [text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)])]


SIZES = st.lists(st.integers(1, 12), min_size=1, max_size=5)
quick = settings(max_examples=200, derandomize=True, deadline=None)


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=8), SIZES, st.sampled_from(Stop))
def test_any_split_of_a_stream_gives_the_same_result(pieces, sizes, stop):
    text = "".join(pieces)
    assert streamed(split(text, sizes), stop=stop)[0] == streamed([text], stop=stop)[0]


WORDS = st.text("abc 世.\n", max_size=12).map(lambda text: f"a{text}a\n")
HIDDEN = st.sampled_from([*MARKED.values(), "<think>{read_file}\n```\n</think>"])


@quick
@given(st.lists(WORDS | HIDDEN, max_size=6), SIZES)
def test_no_markup_reaches_the_listener(pieces, sizes):
    pieces = [piece for piece in pieces if "\n    " not in piece]
    pieces.sort(key=lambda piece: piece in MARKED.values())  # Words after a call are dropped.
    response, draft = streamed(split("".join(pieces), sizes))
    words = "".join(piece for piece in pieces if piece.startswith("a"))
    assert (draft.shown.split(), draft.withdrawn) == (words.split(), [])
    assert called(response) == [READ] * sum(piece in MARKED.values() for piece in pieces)


@quick
@given(st.text("ab <>[]{}`~\"':,/|\\\n\t-1.世"), st.lists(st.sampled_from(PIECES)), SIZES)
def test_ordinary_text_and_anything_in_a_fence_pass_unchanged(prose, code, sizes):
    for text in (prose, f"Code:\n~~~~~\n{''.join(code)}\n~~~~~\nDone."):
        assert streamed(split(text, sizes))[0].text == text


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", "word "),
        ("", " "),
        ("", "`"),
        ("<think>", "`"),
        ("<think>", "word "),
        ("<tool_call>", "{["),
        ("", "a <think> b "),
        ("", "` <think> "),
        ("", 'a {"name": "shell", "x": "'),
        ("", "<tool_call>{\n"),
        ("", "<function=a><parameter=b></function>\n"),
        ("", "<tool_call>a<arg_key></tool_call>x\n"),
        ("", "shell(\n"),
        ("", 'Action: {"a": "\n'),
        ("", "```tool_code\n"),
    ],
)
def test_time_is_linear(start, unit):
    def seconds(size):
        fragments = split(start + unit * (size // len(unit)), [20])
        began = time.process_time()
        streamed(fragments)
        return time.process_time() - began

    assert seconds(80_000) < 20 * seconds(10_000) + 0.05
