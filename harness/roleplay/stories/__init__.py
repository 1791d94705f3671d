"""Stories. Each is one Session; its tables here are projections of that Session's log."""
