-- Of the steps and of the schema that they were seen to make. While it holds, a launch need not
-- run them again to compare.
CREATE TABLE schema_digest (
    digest TEXT NOT NULL
) STRICT;
