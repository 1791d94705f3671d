CREATE TABLE mcp_servers (
    server_id TEXT PRIMARY KEY,
    bot_id    TEXT NOT NULL REFERENCES bots,
    name      TEXT NOT NULL,
    config    TEXT NOT NULL,  -- An `McpServer`, as JSON.
    UNIQUE (bot_id, name)
) STRICT;
