DELETE FROM approval_rules WHERE power GLOB 'outsider*';

DROP TABLE outsider_events;
ALTER TABLE assignment_access DROP COLUMN for_outsider;
