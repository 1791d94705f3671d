-- Whether its Orchestrator asked for its route, rather than leaving it to the Model Plan.
ALTER TABLE assignments ADD COLUMN route_chosen INTEGER NOT NULL DEFAULT 0;

UPDATE assignments SET route_chosen = 1 WHERE EXISTS (
    SELECT 1 FROM sessions JOIN bots USING (bot_id), json_each(bots.routes) AS route
    WHERE session_id = assignment_id AND route.key > 0
    AND route.value ->> 'model' = sessions.model AND route.value ->> 'effort' IS sessions.effort
);
