"""An echo bot on slack-sdk, run as a program against the fake. It prints what it saw as JSON."""

import json
import queue
import sys

from slack_sdk import WebClient
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse


def main(base_url, app_token, bot_token):
    web = WebClient(bot_token, base_url=f"{base_url}/api/")
    client = SocketModeClient(app_token, web_client=web)
    events = queue.Queue()

    def on_request(client, request):
        client.send_socket_mode_response(SocketModeResponse(request.envelope_id))
        events.put(request.payload["event"])

    client.socket_mode_request_listeners.append(on_request)
    client.connect()
    heard = events.get(timeout=30)
    channel, root = heard["channel"], heard["ts"]
    metadata = {"event_type": "echo", "event_payload": {"key": "k1"}}
    web.chat_postMessage(channel=channel, thread_ts=root, text=heard["text"], metadata=metadata)
    web.files_upload_v2(channel=channel, thread_ts=root, filename="a.txt", content=b"abc")
    echoes = [events.get(timeout=30) for _ in range(2)]
    thread = web.conversations_replies(channel=channel, ts=root, include_all_metadata=True)
    me = web.auth_test()["user_id"]
    print(json.dumps({"me": me, "echoes": echoes, "thread": thread["messages"]}), flush=True)
    client.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
