"""A LangGraph chat agent with durable checkpoints. It runs in LangGraph's own environment.

It reads `{"thread", "text"}` lines. For each it writes `{"thread", "accepted_at"}` just before it
invokes the graph, and `{"thread"}` once the graph has answered.

Arguments: a folder and the model's base URL.
"""

import asyncio
import json
import sys
import time
from collections import defaultdict

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph


def emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


async def main(folder: str, model_url: str) -> None:
    model = ChatOpenAI(model="scripted", base_url=model_url, api_key="unchecked", streaming=True)

    async def chat(state: MessagesState) -> dict[str, object]:
        return {"messages": [await model.ainvoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_node(chat).add_edge(START, "chat")
    # Two runs at once on one thread would each start from the same checkpoint and lose the other.
    locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(thread: str, text: str) -> None:
        emit(thread=thread, accepted_at=time.perf_counter())
        async with locks[thread]:
            config = {"configurable": {"thread_id": thread}}
            await graph.ainvoke({"messages": [("user", text)]}, config, durability="sync")
        emit(thread=thread)

    lines = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(lines), sys.stdin
    )
    async with (
        AsyncSqliteSaver.from_conn_string(f"{folder}/checkpoints.db") as saver,
        asyncio.TaskGroup() as runs,
    ):
        graph = builder.compile(checkpointer=saver)
        async for line in lines:
            runs.create_task(answer(**json.loads(line)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
