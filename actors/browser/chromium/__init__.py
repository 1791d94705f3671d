"""The driver for a Chrome, Chromium or Edge that runs beside the Host."""
