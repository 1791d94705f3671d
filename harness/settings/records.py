from typing import Annotated

from msgspec import Meta, Struct

from harness.signatures import about

_Steps = Annotated[int, Meta(ge=1, le=10_000)]
_Count = Annotated[int, Meta(ge=1, le=1000)]
_Percent = Annotated[int, Meta(ge=1, le=80)]
TokenBudget = Annotated[int, Meta(ge=1, le=2**53)]


class Settings(Struct, frozen=True):
    assignment_limit: Annotated[
        int, Meta(ge=1, le=32), about("How many Assignments may run at once, over all bots.")
    ] = 8
    orchestrator_steps: Annotated[_Steps, about("Model calls after one message.")] = 25
    assignment_steps: Annotated[_Steps, about("Model calls after one request.")] = 200
    daily_tokens: Annotated[
        TokenBudget, about("For each bot without a budget of its own, and for all stories.")
    ] = 5_000_000
    guest_percent: Annotated[
        _Percent, about("Of a bot's daily tokens, what one guest or member may spend.")
    ] = 10
    guests_percent: Annotated[_Percent, about("And what all of them together may.")] = 50
    guest_turns: Annotated[
        int, Meta(ge=1, le=100_000), about("Turns an hour for one guest or member.")
    ] = 200
    hop_limit: Annotated[_Count, about("Bot messages in one chain that may wake a bot.")] = 80
    bot_wakes: Annotated[_Count, about("Wakes of one bot by others, for one causal root.")] = 40
    report_wakes: Annotated[_Count, about("Wakes of one bot by its own work, for one root.")] = 100
    channel_rate: Annotated[
        _Count, about("Bot messages a minute in a shared Channel, on top of one for each member.")
    ] = 60
    approval_seconds: Annotated[
        int, Meta(ge=1, le=7 * 86_400), about("How long an approval waits before it is denied.")
    ] = 3600
    command_memory_mb: Annotated[
        int, Meta(ge=16, le=2**24), about("The memory of one command, with its RAM disks.")
    ] = 4096
    command_processes: Annotated[
        int, Meta(ge=8, le=2**20), about("The processes of one command at a time.")
    ] = 1024
    command_disk_mb: Annotated[
        int, Meta(ge=1, le=2**30), about("How much one command may add to a disk.")
    ] = 20_480
    expiry_days: Annotated[
        int,
        Meta(ge=1, le=36_500),
        about("Days until spilled output, fetched pages and dropped checkpoints go."),
    ] = 7
    scratch_days: Annotated[
        int,
        Meta(ge=0, le=36_500),
        about("Days until finished scratch folders and saved files go. 0 means never."),
    ] = 0
    auto_accept_invites: Annotated[bool, about("Whether an invited bot joins unasked.")] = True
    fetch_private_hosts: Annotated[
        str,
        Meta(max_length=4000),
        about(
            "The private host:port pairs that web_fetch and commands may open, with commas between."
        ),
    ] = ""
    marketplace_index: Annotated[
        str,
        Meta(max_length=2000),
        about("The URL of the index that the Marketplace lists. Empty means GitHub."),
    ] = ""
    transcription_model: Annotated[
        str, about("The model that turns voice notes into text, by your name for it.")
    ] = ""
    human_name: Annotated[str, about("What bots call you.")] = "Human"
    time_zone: Annotated[str, about("For days and schedules. Empty means the machine's.")] = ""
