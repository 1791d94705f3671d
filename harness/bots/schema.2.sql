ALTER TABLE bots ADD COLUMN fallbacks TEXT NOT NULL DEFAULT '[]';  -- `Route`s, as JSON.

-- What a bot is told about other platforms comes with the tools for them.
UPDATE bots SET notes = json_remove(notes, '$.bridges');

ALTER TABLE bots DROP COLUMN failed_turns;
ALTER TABLE bots DROP COLUMN failure;
