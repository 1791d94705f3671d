"""Archiving and deleting bots, Content Purge, and the Purge Ledger.

`purging` carries out an entry of the `ledger`, in the `steps` that these plan:

    content     some messages, and what came of them
    stories     a story, one of its messages, or an asset
    closing     a bot
    forgetting  a guest or a member

For `content`, a `trace` is taken through the `logs` in its `scope`. Provenance says what goes
whole: the turns that were shown one of its `targets` (`renditions`), and their `publications`.
Elsewhere only literal copies go (`passages`). `rows` and `copies` apply both to tables and files.
"""
