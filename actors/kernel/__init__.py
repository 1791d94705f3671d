"""A small actor kernel on Trio. It knows nothing of bots.

An actor is an async function, its *behaviour*, that reads messages from a `Context`. Its `Ref` and
mailbox outlive any one run of that function: if the behaviour raises, the supervisor runs it again
after a backoff, and if it returns, the actor is passivated. So a behaviour begins by rebuilding
its state, and restarting is the same as starting.

There are two ways to reach an actor. `ask` queues a message, waiting while the mailbox is full, and
then waits for the answer. `signal` raises a *level*, which never waits and merges with an equal one
that is still unread. Waiting flows only down the tree; what goes up is a level.
"""
