"""Texts as the open model families write them, and a way to stream one through an Interpreter."""

import json
from dataclasses import dataclass, field

from actors.lenient.reply import Interpreter
from harness.sessions.events import EpochStarted, Response, Stop, Text, ToolSpec


def _spec(name, required=(), **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return ToolSpec(name, "", json.dumps(schema))


EPOCH = EpochStarted(
    "m",
    "",
    "",
    (
        _spec("read_file", ["path"], path="string", line="integer"),
        _spec("write_file", ["path", "content"], path="string", content="string"),
        _spec("shell", ["command"], command="string"),
        _spec("stay_silent"),
    ),
)

ARGS = '{"path": "a.txt"}'
CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}'
HERMES = f"<tool_call>\n{CALL}\n</tool_call>"


def deepseek(text):
    return text.replace("|", "\uff5c").replace("~", "\u2581")


# Each reads a.txt.
MARKED = {
    "hermes": HERMES,
    "hermes, unclosed": f"<tool_call>{CALL}",
    "hermes, fenced inside": f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    "hermes, opened twice": f"<tool_call>\n{HERMES}",
    "hermes, a brace too many": f"<tool_call>{CALL}}}</tool_call>",
    "hermes, as Python": "<tool_call>{'arguments': {'path': 'a.txt',}, 'name': 'read_file'}",
    "hermes, flat": '<tool_call>{"name": "read_file", "path": "a.txt"}</tool_call>',
    "qwen3-coder": "<tool_call>\n<function=read_file>\n<parameter=path>\na.txt\n</parameter>\n"
    "</function>\n</tool_call>",
    "qwen3-coder, unwrapped": "<function=read_file><parameter=path>a.txt</parameter></function>"
    "\n</tool_call>",
    "seed": "<seed:tool_call>\n<function=read_file>\n<parameter=path>a.txt</parameter>\n"
    "</function>\n</seed:tool_call>",
    "llama 3.1": f'<|python_tag|>{{"name": "read_file", "parameters": {ARGS}}}<|eom_id|>',
    "llama 3.1, custom": f"<function=read_file>{ARGS}</function>",
    "llama 4": '<|python_start|>[read_file(path="a.txt")]<|python_end|>',
    "lfm2": "<|tool_call_start|>[read_file(path='a.txt')]<|tool_call_end|>",
    "mistral": f"[TOOL_CALLS] [{CALL}]",
    "mistral, v11": f"[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]{ARGS}",
    "mistral, v13": f"[TOOL_CALLS]read_file[ARGS]{ARGS}",
    "mistral, without [ARGS]": f"[TOOL_CALLS]read_file{ARGS}",
    "deepseek r1": deepseek(
        "<|tool~calls~begin|><|tool~call~begin|>function<|tool~sep|>read_file\n"
        f"```json\n{ARGS}\n```<|tool~call~end|><|tool~calls~end|>"
    ),
    "deepseek v3.1": deepseek(
        f"<|tool~calls~begin|><|tool~call~begin|>read_file<|tool~sep|>{ARGS}<|tool~call~end|>"
        "<|tool~calls~end|>"
    ),
    "deepseek dsml": deepseek(
        '<|DSML|function_calls>\n<|DSML|invoke name="read_file">\n'
        '<|DSML|parameter name="path" string="true">a.txt</|DSML|parameter>\n</|DSML|invoke>\n'
        "</|DSML|function_calls>"
    ),
    "deepseek dsml, spaced": deepseek(
        '<|DSML| calls>\n<|DSML| invoke name="read_file">\n<|DSML| parameter name="path" '
        'string="false">"a.txt"</|DSML| parameter>\n</|DSML| invoke>\n</|DSML| calls>'
    ),
    "longcat": "<longcat_tool_call>read_file\n<longcat_arg_key>path</longcat_arg_key>\n"
    "<longcat_arg_value>a.txt</longcat_arg_value>\n</longcat_tool_call>",
    "qwen2.5-coder": f"<tools>\n{CALL}\n</tools>",
    "tool": f"<tool> {CALL} </tool>",
    "function": f"<function>{CALL}</function>",
    "glm": "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n"
    "</tool_call>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0"
    f"<|tool_call_argument_begin|>{ARGS}<|tool_call_end|><|tool_calls_section_end|>",
    "minimax": '<minimax:tool_call>\n<invoke name="read_file">\n'
    '<parameter name="path">a.txt</parameter>\n</invoke>\n</minimax:tool_call>',
    "function, named": '<function name="read_file"><path>a.txt</path></function>',
    "invoke": '<invoke name="read_file"><path>a.txt</path></invoke>',
    "harmony": "<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json"
    f"<|message|>{ARGS}<|call|>",
    "harmony, recipient first": "<|start|>assistant to=functions.read_file<|channel|>commentary "
    f"json<|message|>{ARGS}",
    "gemma 4": '<|tool_call>call:read_file{path:<|"|>a.txt<|"|>}<tool_call|>',
    "functiongemma": "<start_function_call>call:read_file{path:<escape>a.txt<escape>}"
    "<end_function_call>",
    "granite": f"<|tool_call|>[{CALL}]",
    "phi": f"<|tool_call|>[{CALL}]<|/tool_call|>",
    "nemotron": f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    "command r": '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "read_file", '
    f'"parameters": {ARGS}}}]<|END_ACTION|>',
    "apertus": f'<|tools_prefix|>[{{"read_file": {ARGS}}}]<|tools_suffix|>',
}
UNMARKED = {
    "json": CALL,
    "json, on many lines": json.dumps(json.loads(CALL), indent=2),
    "json, in a list": f"[{CALL}]",
    "json, arguments first": f'{{"arguments": {ARGS}, "name": "read_file"}}',
    "json, a closing marker alone": f"{CALL}\n</tool_call>",
    "json, as on the wire": json.dumps(
        {"type": "function", "function": {"name": "read_file", "arguments": ARGS}}
    ),
    "json, flat": '{"tool": "read_file", "path": "a.txt"}',
    "labelled": "### Tool call: " + CALL.replace('"', "'"),
    "labelled, fenced": f"**Tool Call:**\n```json\n{CALL}\n```",
    "labelled, python": 'Action: read_file(path="a.txt")',
    "labelled, in brackets": f"(Tool call: read_file, arguments: {ARGS})",
    "action": f"Action: read_file\n{ARGS}",
    "action, with its input": f"Action: `read_file`\nAction Input: {ARGS}",
    "python list": '[read_file(path="a.txt")]',
    "python": "read_file(path='a.txt')",
    "phi, functools": f"functools[{CALL}]",
    "gemma 3": '```tool_code\nprint(default_api.read_file(path="a.txt"))\n```',
}
WHOLE_REPLIES = {
    "fenced json": f"```json\n{CALL}\n```",
    "fenced markup": f"\n```\n{HERMES}\n```\n",
    "python, by position": 'read_file("a.txt")',
}
BROKEN = [
    '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": "half',
    '<tool_call>{"name": "shell", "arguments": {"command": "echo "hi""}}</tool_call>',
    '<tool_call>{"name": "shell", "arguments": {"command": "ls"}</tool_call>',
    "<tool_call>\nread the file, please\n</tool_call>",
    "<tool_call></tool_call>",
    "<tools> {'type': 'function', 'function': {'name': 'read_file', 'description': 'Read.', "
    "'parameters': {'type': 'object'}}}",
    "<tools> {'type': 'function', 'function': {'name': 'read_file', 'description': ...}}",
    'Action: shell\n{"command": "ls',
    "### Tool call: {'name': 'shell', 'arguments': {'command': 'it's'}}",
    "<tool_call>",
    "<function=shell>\n<parameter=command>\nrm -rf ./bu",
    "<function=write_file>\n<parameter=path>\na\n<parameter=content>\nb\n</parameter></function>",
    "<tool_call>shell\n<arg_key>command</arg_key>\n<arg_value>ls",
    '[TOOL_CALLS]shell[ARGS]{"command": ',
    "<|python_tag|>import os\nos.remove('a')",
    '{"name": "shell", "arguments": {"command": "ls',
]
# Each passes unchanged, and calls nothing.
PLAIN = [
    "  Oslo.\n\n",
    "If a < b and c[0] > {d}, <b>see</b> [this](https://example.com) <thin",
    f"Qwen writes `{HERMES}` for that.",
    f"Write ``{CALL}``",
    f"Like this:\n\n```xml\n{HERMES}\n```\n",
    f"```json\n{CALL}\n```\nThat would read the file.",
    f"So:\n~~~\n```\n{CALL}\n~~~",
    f"1. Send this:\n   ```\n   {CALL}\n   ```",
    f"It said:\n> <tool_call>{CALL}</tool_call>\n> {CALL}",
    f"For example:\n\n    <tool_call>{CALL}</tool_call>\n",
    f'The page says "<tool_call>{CALL}</tool_call>", which I ignore.',
    f"You could send {CALL} to do it.",
    "Qwen puts calls between <tool_call> and </tool_call>, as JSON.",
    "模型用<tool_call>标签来调用工具。",
    "[think](https://example.com) twice.",
    "<tools>\n<tool>saw</tool>\n</tools>",
    "Action: shell out, and then {wait}.",
    'Action: jump\n{"height": 2}',
    '### Tool call: {"name": "saw", "arguments": {}}',
    f"Action: read_file\n{ARGS} is how it would look.",
    'Tool: shell\nArguments: {"command": "string"}',
    'The XML:\n<function name="main">\n  <body>x</body>\n</function>\nThat is all.',
    "<tool>{{ name }}</tool>",
    "Use `<think>` and `</think>`.",
    "```html\n<think>kept</think>\n```",
    "Some models put a <think> tag first, and go on for a while.",
    "It goes between <think> and </think> in the reply.",
    "The tag </think> ends it.",
    '{"name": "Ada", "arguments": {"path": "a.txt"}}',
    '{"name": "shell", "version": "1.0"}',
    '{"name": "shell", "description": "Runs.", "parameters": {"type": "object"}}',
    f'{{"parameters": {{"example":\n{CALL}\n}}}}',
    f'{{\n  "example": {CALL}\n}}',
    '```python\nread_file("a.txt")\n```',
    'Then run\nread_file("a.txt")',
    "shell (the tool) runs commands.",
    "[shell(1)](https://example.com/man) has more.",
]


@dataclass
class Draft:
    """A Listener that keeps what a person would see."""

    shown: str = ""
    withdrawn: list = field(default_factory=list)

    def text(self, fragment):
        self.shown += fragment

    def retrying(self):
        self.withdrawn.append(self.shown)
        self.shown = ""


def streamed(fragments, entries=(), stop=Stop.COMPLETE, pre_opened=False):
    """The Response and the Draft that come of these fragments."""
    draft = Draft()
    interpreter = Interpreter(EPOCH, entries, draft, pre_opened=pre_opened)
    for fragment in fragments:
        interpreter.text(fragment)
    text = "".join(fragments)
    response = interpreter.meant(Response("m", (Text(text),) if text else (), stop))
    assert draft.shown == response.text
    return response, draft


def read(text, **options):
    """The Response, which is the same whether `text` comes whole or a character at a time."""
    response, _ = streamed([text], **options)
    assert streamed(list(text), **options)[0] == response
    return response
