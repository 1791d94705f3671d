"""What each tool costs, beside the bare operation.

A scenario is a file here that defines `async def measure(bench: Bench) -> None`, which calls
`bench.compare` once for each row of the table. It is picked up by being here.
"""
