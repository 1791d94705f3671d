DELETE FROM browser_waiters WHERE for_outsider;
ALTER TABLE browser_waiters DROP COLUMN for_outsider;
