ALTER TABLE bots ADD COLUMN fallbacks TEXT NOT NULL DEFAULT '[]';  -- `Route`s, as JSON.
