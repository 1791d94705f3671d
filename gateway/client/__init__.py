"""A typed client of the gateway, which reconnects and resumes. It imports no host code.

async with connect() as client:
    sent = await client.send("Ada", "Hello")
"""

from gateway.client.client import Client, connect
from gateway.client.subscription import Subscription
from gateway.client.topics import ActivityEvent, ChannelEvent, Offline

__all__ = ["ActivityEvent", "ChannelEvent", "Client", "Offline", "Subscription", "connect"]
