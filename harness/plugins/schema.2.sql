-- The plugins that are enabled. Their offers are kept, so that a wake loads none.
CREATE TABLE bot_plugins (
    bot_id  TEXT NOT NULL REFERENCES bots,
    name    TEXT NOT NULL,
    package TEXT NOT NULL,
    offer   TEXT,  -- A `PluginOffer`, as JSON. Null while it does not work.
    PRIMARY KEY (bot_id, name)
) STRICT, WITHOUT ROWID;
