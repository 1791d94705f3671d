-- Derived from Source Events, whose ids are its row ids. `harness.words` has made the tokens.
CREATE VIRTUAL TABLE message_index USING fts5(
    sequence, characters, scope, tokenize = 'ascii', content = '', contentless_delete = 1
);

CREATE TABLE index_progress (
    indexed_through INTEGER NOT NULL
) STRICT;

INSERT INTO index_progress VALUES (0);
