"""A small actor kernel on Trio. It knows nothing of bots.

An actor is an async function, its *behaviour*, that reads messages from a `Context`. Its `Ref` and
mailbox outlive any one run of that function: if the behaviour raises, the supervisor runs it again
after a backoff, and if it returns, the actor is passivated. So a behaviour begins by rebuilding
its state, and restarting is the same as starting.

There are three ways to reach an actor. `tell` queues a message and waits while the mailbox is
full. `ask` also waits for the answer. `signal` raises a *level*, which never waits and merges with
an equal one that is still unread. Waiting flows only down the tree; what goes up is a level.
"""
