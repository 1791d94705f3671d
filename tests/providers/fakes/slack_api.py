"""Slack's Web API and its file servers."""

import json
import re
from itertools import count

from quart import request

from tests.providers.fake import Posted
from tests.providers.fakes.slack_interactive import NEEDS, InteractiveApi, buttons_of

TEAM, APP, ME, BOT, PERSON = "T0TEAM", "A0APP", "U0HARNESS", "B0HARNESS", "U0MEMBER"
_HISTORY = {"C": "channels:history", "D": "im:history"}
_NEEDS = NEEDS | {
    "apps.connections.open": "connections:write",
    "chat.postMessage": "chat:write",
    "users.info": "users:read",
    "bots.info": "users:read",
    "conversations.info": "channels:read",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
}
_TAKE_JSON = {"chat.postMessage", "apps.connections.open", "auth.test"}
_SIGN_IN = "<html>Sign in</html>", 200, {"Content-Type": "text/html"}


def failure(error, **more):
    return {"ok": False, "error": error, **more}


def is_true(value):
    return value in (True, "true", "1", 1)


def parsed(value):
    return json.loads(value) if isinstance(value, str) else value


class WebApi(InteractiveApi):
    def __init__(self, fake):
        self.fake = fake
        self.scopes = {*_NEEDS.values(), *_HISTORY.values()}
        self.scopes |= {"commands", "groups:history", "groups:read", "mpim:history", "mpim:read"}
        self.scopes.add("reactions:read")
        self.app_id = APP
        self.calls = []  # Each method that was called, with its parameters.
        self.answers = {}  # By method: what it answers instead.
        self.stalled = set()  # Methods that do not answer while they are in here.
        self.waiting = 0
        self.page_size = 200
        self.files = {}
        self.redirects = {}  # By file id.
        self._contents = {}
        self._ids = count(1)

    def routes(self, app):
        app.config["MAX_CONTENT_LENGTH"] = 2**30
        app.add_url_rule("/api/<method>", view_func=self._call, methods=["GET", "POST"])
        app.add_url_rule("/upload/v1/<file_id>", view_func=self._upload, methods=["POST"])
        app.add_url_rule("/files-pri/<file_id>", view_func=self._download)

    def keep(self, name, content, size=None):
        file_id = f"F{next(self._ids):04}"
        self._contents[file_id] = content
        self.files[file_id] = {
            "id": file_id,
            "name": name,
            "size": size or len(content),
            "mimetype": "application/octet-stream",
            "url_private_download": f"{self.fake.base_url}/files-pri/{file_id}",
        }
        return self.files[file_id]

    async def _call(self, method):
        params = {**request.args, **await request.form}
        if request.is_json and method in _TAKE_JSON:
            params |= await request.get_json(silent=True) or {}
        self.calls.append((method, params))
        if method in self.stalled:
            self.waiting += 1
            self.fake.changed.fire()
            await self.fake.changed.until(lambda: method not in self.stalled)
        if refusal := self.answers.get(method) or self._refusal(method, params):
            return refusal
        handler = getattr(self, method.replace(".", "_"), None)
        try:
            answer = await handler(params) if handler else failure("unknown_method")
        except (KeyError, ValueError) as error:
            self.fake.complaints.append(f"{method}: {error!r}")
            return failure("invalid_arguments")
        if isinstance(answer, tuple):
            return answer
        return {"ok": True} | answer, 200, {"X-OAuth-Scopes": ",".join(self.scopes)}

    def _token(self):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    def _refusal(self, method, params):
        credentials, channel = (
            self.fake.credentials,
            params.get("channel") or params.get("channel_id"),
        )
        if self._token() not in credentials.values():
            return failure("invalid_auth" if self._token() else "not_authed")
        if self.fake.revoked:
            return failure("token_revoked")
        if self._token() != credentials["app_token" if method.startswith("apps.") else "bot_token"]:
            return failure("not_allowed_token_type")
        if channel and channel not in self.fake.messages:
            return failure("channel_not_found")
        needed = _NEEDS.get(method) or (channel and _HISTORY[channel[0]])
        return needed and needed not in self.scopes and failure("missing_scope", needed=needed)

    async def apps_connections_open(self, params):
        ticket = f"ticket-{next(self._ids)}"
        self.fake.tickets.add(ticket)
        return {"url": f"ws://127.0.0.1:{self.fake.relay.port}/link/?ticket={ticket}"}

    async def auth_test(self, params):
        return {"team": "Team", "team_id": TEAM, "user": "harness", "user_id": ME, "bot_id": BOT}

    async def bots_info(self, params):
        return {"bot": {"id": params["bot"], "name": "harness", "app_id": self.app_id}}

    async def users_info(self, params):
        if params["user"] != PERSON:
            return failure("user_not_found")
        profile = {"display_name": "", "real_name": "Member"}
        return {"user": {"id": PERSON, "name": "member", "profile": profile}}

    async def conversations_info(self, params):
        return {"channel": {"id": params["channel"], "name": "team"}}

    async def chat_postMessage(self, params):
        text, message = params.get("text"), {}
        if not text:
            return failure("no_text")
        if len(text) > 4000:
            raise ValueError("Slack would split this text by itself")
        if "metadata" in params:
            metadata = parsed(params["metadata"])
            message["metadata"] = {name: metadata[name] for name in ("event_type", "event_payload")}
        links_names = is_true(params.get("link_names")) or params.get("parse") == "full"
        opener = "(<!|@)" if links_names else "<!"
        pings = bool(re.search(f"{opener}(channel|everyone|here|subteam)", text))
        return await self._post(params["channel"], params, message | {"text": text}, {}, pings)

    async def _post(self, channel, params, message, files, pings=False):
        fake, root = self.fake, params.get("thread_ts")
        if root and fake.messages[channel].get(root, {}).get("thread_ts", root) != root:
            raise ValueError("thread_ts is a reply, and not the root")
        root = root if root in fake.messages[channel] else None

        def post():
            sent = fake.write(channel, {"user": ME, "bot_id": BOT, **message}, root)
            fake.posted.append(Posted(channel, sent["ts"], sent["text"], root, None, files, pings))
            fake.posted[-1].buttons = buttons_of(params)
            if files:
                return {"files": [{"id": each["id"]} for each in sent["files"]]}
            return {"channel": channel, "ts": sent["ts"], "message": sent}

        return await fake.gate(
            post,
            refused=failure("not_in_channel"),
            limited=(failure("ratelimited"), 429, {"Retry-After": "1"}),
            broken=failure("internal_error"),
        )

    async def conversations_history(self, params):
        known = self.fake.messages[params["channel"]].values()
        main_line = [each for each in known if each.get("thread_ts", each["ts"]) == each["ts"]]
        return self._page(params, [], main_line[::-1])

    async def conversations_replies(self, params):
        known, root = self.fake.messages[params["channel"]], params["ts"]
        if root not in known:
            return failure("thread_not_found")
        replies = [m for m in known.values() if m.get("thread_ts") == root and m["ts"] != root]
        return self._page(params, [known[root]], replies)

    def _page(self, params, always, messages):
        oldest, latest = float(params.get("oldest", 0)), float(params.get("latest", "inf"))
        edges = (oldest, latest) if is_true(params.get("inclusive")) else ()
        within = [m for m in messages if oldest < (at := float(m["ts"])) < latest or at in edges]
        start = int(params.get("cursor", 0))
        end = start + min(int(params.get("limit", 100)), self.page_size)
        page = [dict(each) for each in always + within[start:end]]
        for each in page:
            if "metadata" in each and not is_true(params.get("include_all_metadata")):
                each["metadata"] = {"event_type": each["metadata"]["event_type"]}
        more = {"next_cursor": str(end) if end < len(within) else ""}
        return {"messages": page, "has_more": end < len(within), "response_metadata": more}

    async def files_info(self, params):
        found = self.files.get(params["file"])
        return {"file": found} if found else failure("file_not_found")

    async def files_getUploadURLExternal(self, params):
        if int(params["length"]) < 1:
            raise ValueError("length must be positive")
        file_id = self.keep(params["filename"], None, int(params["length"]))["id"]
        return {"file_id": file_id, "upload_url": f"{self.fake.base_url}/upload/v1/{file_id}"}

    async def files_completeUploadExternal(self, params):
        shared = [self.files[each["id"]] for each in parsed(params["files"])]
        files = {each["name"]: self._contents[each["id"]] for each in shared}
        if None in files.values():
            raise ValueError("the file was never uploaded")
        message = {"text": params.get("initial_comment", ""), "files": shared}
        return await self._post(params["channel_id"], params, message, files)

    async def _upload(self, file_id):
        content = await request.get_data()
        if "upload" in self.answers:
            return self.answers["upload"]
        if not request.content_length == len(content) == self.files[file_id]["size"]:
            self.fake.complaints.append("An upload did not have the length that was announced.")
            return "", 400
        self._contents[file_id] = content
        return f"OK - {len(content)}"

    async def _download(self, file_id):
        if self._token() != self.fake.credentials["bot_token"] or "download" in self.answers:
            return _SIGN_IN
        if file_id in self.redirects:
            return "", 302, {"Location": self.redirects[file_id]}
        return self._contents[file_id], 200, {"Content-Type": "application/octet-stream"}
