"""The bots' browser beside Playwright, on the same pages in the same Chromium."""
