ALTER TABLE unadmitted_events ADD COLUMN audience_id TEXT NOT NULL DEFAULT 'home';
