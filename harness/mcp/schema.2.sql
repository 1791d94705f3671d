-- Until now every stdio server ran outside the sandbox, and may rely on that.
UPDATE mcp_servers SET config = json_set(config, '$.unconfined', json('true'))
WHERE json_array_length(config, '$.command') > 0;

-- Tools were left out for want of room. With no digest, the next listing is taken over.
UPDATE mcp_servers SET config = json_remove(config, '$.offer.digest')
WHERE json_array_length(config, '$.offer.left_out') > 0;

CREATE INDEX mcp_sign_ins ON mcp_servers (config ->> 'sign_in_asked_at');
