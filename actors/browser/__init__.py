"""The browsers that bots use. Only `chromium` knows of CDP, and it loads on first use."""
