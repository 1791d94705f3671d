"""Run as a program: lark-oapi answers the first message that it hears, in words and with a file."""

import io
import json
import sys

import lark_oapi as lark
from lark_oapi.api.im import v1 as im

domain, app_id, secret = sys.argv[1:]
api = lark.Client.builder().app_id(app_id).app_secret(secret).domain(domain).build().im.v1


def checked(response):
    assert response.success(), response.msg
    return response


def reply(message_id, kind, content):
    body = im.ReplyMessageRequestBody({"msg_type": kind, "content": json.dumps(content)})
    body.uuid = kind
    request = im.ReplyMessageRequest.builder().message_id(message_id).request_body(body)
    checked(api.message.reply(request.build()))


def heard(event):
    message = event.event.message
    request = im.GetMessageRequest.builder().message_id(message.message_id)
    (fetched,) = checked(api.message.get(request.build())).data.items
    request = im.ListMessageRequest.builder().container_id_type("chat")
    (listed,) = checked(api.message.list(request.container_id(message.chat_id).build())).data.items
    assert fetched.body.content == listed.body.content == message.content
    text = f"{message.mentions[0].id.open_id} {json.loads(message.content)['text']}"
    reply(message.message_id, "text", {"text": text})
    body = im.CreateFileRequestBody.builder().file_type("stream").file_name("a.txt")
    request = im.CreateFileRequest.builder().request_body(body.file(io.BytesIO(b"data")).build())
    key = checked(api.file.create(request.build())).data.file_key
    reply(message.message_id, "file", {"file_key": key})


handler = lark.EventDispatcherHandler.builder("", "").register_p2_im_message_receive_v1(heard)
lark.ws.Client(app_id, secret, event_handler=handler.build(), domain=domain).start()
