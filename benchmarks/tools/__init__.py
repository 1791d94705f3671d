"""What each tool costs. A scenario calls `Bench.compare` once for each row of the table."""
