CREATE INDEX stories_of_card ON stories (card_id);
CREATE INDEX stories_by_source ON stories (forked_from) WHERE forked_from NOT NULL;
CREATE INDEX story_messages_by_time ON story_messages (created_at);

-- Each asset that a story has named, and the first event that does. An empty id stands for any:
-- in agent mode, a model reads what it likes.
CREATE TABLE story_assets (
    story_id TEXT NOT NULL,
    asset_id TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    PRIMARY KEY (story_id, asset_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX stories_of_asset ON story_assets (asset_id);

INSERT INTO story_assets (story_id, asset_id, seq)
SELECT story_id, iif(key = 'execution_mode', '', atom), min(seq)
FROM stories CROSS JOIN session_events ON session_id = story_id CROSS JOIN json_tree(event)
WHERE event ->> '$.note.story' IN ('configured', 'assembled') AND type = 'text' AND atom != ''
AND (fullkey GLOB '$.note.profile.resources.*' OR (key, atom) = ('execution_mode', 'agent')
     OR (fullkey NOT GLOB '$.note.profile.*' AND key IN ('id', 'book_id')))
GROUP BY 1, 2;
