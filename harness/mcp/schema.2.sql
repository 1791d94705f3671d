-- Until now every stdio server ran outside the sandbox, and may rely on that.
UPDATE mcp_servers SET config = json_set(config, '$.unconfined', json('true'))
WHERE json_array_length(config, '$.command') > 0;
