"""WeChat's iLink bot interface and its CDN, for one owner."""

import base64
import hashlib
import os
import time
from itertools import count

import trio
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from quart import request

from actors.providers.transport import TIMING
from tests.providers.fake import FakePlatform, Posted, Said

OWNER, BOT = "o9cq80fakeOwner@im.wechat", "5e7b1c@im.bot"
SENDS_FOR_A_TOKEN = 10
STALE = {"errcode": -14, "errmsg": "session timeout"}


def aes(key):
    return Cipher(algorithms.AES(key), modes.ECB())


def text_item(text, **more):
    return {"type": 1, "text_item": {"text": text}, **more}


class FakeWechat(FakePlatform):
    name = "wechat"
    dm, group = OWNER, None
    edit_events = recall_events = False

    def __init__(self):
        super().__init__()
        self.credentials = {"token": f"{BOT}:0600fakeWechatBotToken", "owner": OWNER}
        self.log = []  # Every message that was delivered. A cursor is a place in it.
        self.confirmed = 0
        self.allowances = {}  # How many more sends each continuation token is good for.
        self.refusals = 0
        self.typing_statuses = []
        self.scan = {"status": "wait"}  # What has become of the latest QR code.
        self.verify_code = None
        self.qrcodes = []
        self._cursors = {"": 0}
        self._blobs = {}
        self._slots = {}
        self._ids = count(2**63)  # No float or signed integer holds them.
        self._polls = []

    def routes(self, app):
        app.post("/ilink/bot/get_bot_qrcode")(self._qrcode)
        app.get("/ilink/bot/get_qrcode_status")(self._status)
        app.post("/ilink/bot/<path:method>")(self._call)
        app.get("/c2c/download")(self._download)
        app.post("/c2c/upload")(self._upload)

    @property
    def private(self):
        return [*self.allowances, *filter(None, self._cursors)]

    async def scanned(self, status="confirmed", **more):
        self.scan = {"status": status, **more}
        self.changed.fire()

    async def say(self, conversation_id, text, *, files=None, **_):
        attached = [
            {"type": 4, "file_item": {"media": self.media(data), "file_name": name}}
            for name, data in (files or {}).items()
        ]
        return self.write([text_item(text)] * bool(text) + attached)

    async def reply(self, to, text):
        return self.write([text_item(text, ref_msg={"svr_id": int(to.message_id)})])

    def write(self, item_list, **more):
        self.allowances[token := f"AARz{os.urandom(18).hex()}"] = SENDS_FOR_A_TOKEN
        message = {"message_id": next(self._ids), "from_user_id": OWNER, "to_user_id": BOT}
        message |= {"create_time_ms": int(time.time() * 1000), "message_type": 1, "group_id": ""}
        self.log.append(message | {"item_list": item_list, "context_token": token} | more)
        self.changed.fire()
        return Said(OWNER, str(message["message_id"]), OWNER)

    def media(self, data):
        key, padding = os.urandom(16), 16 - len(data) % 16
        self._blobs[param := f"p+/{next(self._ids)}="] = (
            aes(key).encryptor().update(data + bytes([padding]) * padding)
        )
        written = base64.b64encode(key.hex().encode()).decode()
        return {"encrypt_query_param": param, "aes_key": written}

    async def redeliver(self, said):
        self.log.append(next(m for m in self.log if str(m["message_id"]) == said.message_id))
        self.changed.fire()

    async def garble(self):
        self.write([text_item("nowhere")], from_user_id=None)

    def unacknowledged(self):
        return len(self.log) - self.confirmed

    async def drop(self):
        self._end_polls("dropped")

    async def go_silent(self):
        self._end_polls("silent")

    def _end_polls(self, fate):
        for poll in self._polls:
            poll.setdefault("fate", fate)
        self.changed.fire()

    def _complain(self, complaint):
        self.complaints.append(complaint)
        return {"ret": -3, "errmsg": complaint}

    async def _qrcode(self):
        if request.args.get("bot_type") != "3" or "local_token_list" not in await request.json:
            return self._complain("a QR code for no type of bot")
        self.qrcodes.append(qrcode := os.urandom(16).hex())
        await self.scanned("wait")
        link = f"{self.base_url}/q/7GiQu1?qrcode={qrcode}&bot_type=3"
        return {"ret": 0, "qrcode": qrcode, "qrcode_img_content": link}

    async def _status(self):
        if request.args["qrcode"] not in self.qrcodes[-1:]:
            return {"ret": 0, "status": "expired"}
        await self.changed.until(lambda: self.scan["status"] != "wait")
        if self.scan["status"] != "confirmed":
            return self.scan
        if request.args.get("verify_code") != self.verify_code:
            return {"status": "need_verifycode"}
        issued = {"bot_token": self.credentials["token"], "baseurl": self.base_url}
        return issued | {"ilink_bot_id": BOT, "ilink_user_id": OWNER} | self.scan

    async def _call(self, method):
        body, headers = await request.get_json(), request.headers
        if (
            (headers.get("AuthorizationType"), headers.get("iLink-App-Id"))
            != ("ilink_bot_token", "bot")
            or not base64.b64decode(headers.get("X-WECHAT-UIN", "")).isdigit()
            or not headers.get("iLink-App-ClientVersion", "").isdigit()
            or "channel_version" not in body.get("base_info", {})
        ):
            return self._complain(f"{method} without iLink's headers or base_info")
        if self.revoked or headers.get("Authorization") != f"Bearer {self.credentials['token']}":
            return STALE
        match method:
            case "msg/notifystart" | "msg/notifystop":
                return {"ret": 0}
            case "getupdates":
                return await self._updates(body["get_updates_buf"])
            case "sendmessage":
                return await self._send(body["msg"])
            case "getconfig" if body.get("context_token") not in self.allowances:
                return {"ret": -4, "errmsg": "no ticket"}
            case "getconfig":
                return {"ret": 0, "typing_ticket": "dGlja2V0"}
            case "sendtyping" if body["typing_ticket"] == "dGlja2V0":
                self.typing_statuses.append(body["status"])
                self.changed.fire()
                return {"ret": 0}
            case "getuploadurl":
                self._slots[body["filekey"]] = body
                return {"upload_param": f"u+{body['filekey']}"}
        return self._complain(f"a call of {method} that is not valid")

    async def _updates(self, cursor):
        if cursor not in self._cursors:
            return self._complain("a cursor that was never given")
        start, poll = self._cursors[cursor], {"identity": object()}
        self.confirmed = start = max(start, self.confirmed)
        self._polls.append(poll)
        self.connections = len(self._polls)
        self.changed.fire()
        try:
            with trio.move_on_after(TIMING.ping_every):
                await self.changed.until(lambda: self.log[start:] or self.revoked or "fate" in poll)
            if poll.get("fate") == "silent":
                await trio.sleep_forever()
        finally:
            self._polls.remove(poll)
            self.connections = len(self._polls)
            self.changed.fire()
        if poll.get("fate") == "dropped":
            return "<html>Bad Gateway</html>", 502
        if self.revoked:
            return STALE
        self._cursors[cursor := f"ChAIARDcursor{len(self.log):08}"] = len(self.log)
        hold = {"longpolling_timeout_ms": int(TIMING.ping_every * 1000)}
        return {"msgs": self.log[start:], "get_updates_buf": cursor} | hold

    async def _send(self, message):
        (item,), token = message["item_list"], message.get("context_token")
        text = item.get("text_item", {}).get("text", "")
        kind = (message["to_user_id"], message["message_type"], message["message_state"])
        if kind != (OWNER, 2, 2) or not message["client_id"] or len(text) > 2000:
            return self._complain("a message that is too long, unfinished or for somebody else")
        if not self.allowances.get(token):
            self.refusals += 1
            self.changed.fire()
            return {"ret": -2}
        files = {}
        if shown := item.get({2: "image_item", 4: "file_item"}.get(item["type"])):
            key = bytes.fromhex(base64.b64decode(shown["media"]["aes_key"]).decode())
            data = aes(key).decryptor().update(self._blobs[shown["media"]["encrypt_query_param"]])
            files[shown.get("file_name", "image")] = data[: -data[-1]]

        def post():
            self.allowances[token] -= 1
            self.posted.append(Posted(OWNER, str(sent := next(self._ids)), text, files=files))
            return {"message_id": sent}

        limited = ({"ret": -2, "errmsg": "rate limited"}, 200)
        return await self.gate(post, refused={"ret": -3}, limited=limited, broken=("Oops", 502))

    async def _download(self):
        if "Authorization" in request.headers:
            self.complaints.append("a token sent to the CDN")
        return self._blobs.get(request.args["encrypted_query_param"]) or ("", 404)

    async def _upload(self):
        sealed, slot = await request.get_data(), self._slots[request.args["filekey"]]
        data = aes(bytes.fromhex(slot["aeskey"])).decryptor().update(sealed)
        data = data[: -data[-1]]
        found = (len(sealed), len(data), hashlib.md5(data).hexdigest(), f"u+{slot['filekey']}")
        told = [slot[each] for each in ("filesize", "rawsize", "rawfilemd5")]
        if found != (*told, request.args["encrypted_query_param"]) or request.authorization:
            return self._complain("an upload that is not as announced, or has a token"), 400
        self._blobs[param := f"d{next(self._ids)}"] = sealed
        return "", 200, {"x-encrypted-param": param}
