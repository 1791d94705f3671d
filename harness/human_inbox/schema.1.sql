-- What the Human did about an item of the Human Inbox. The items themselves are never stored.
CREATE TABLE human_decisions (
    decision_id     INTEGER PRIMARY KEY,
    item_id         TEXT NOT NULL,
    kind            TEXT NOT NULL,
    bot_id          TEXT REFERENCES bots,
    channel_id      TEXT,
    source_event_id INTEGER REFERENCES source_events,
    action          TEXT NOT NULL,
    decided_at      REAL NOT NULL
) STRICT;

CREATE INDEX decisions_by_item ON human_decisions (item_id);

-- "Mark all read" clears the items for information up to this Source Event.
CREATE TABLE information_seen (
    through INTEGER NOT NULL
) STRICT;

INSERT INTO information_seen VALUES (0);
