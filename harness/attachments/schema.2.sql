CREATE INDEX loans_by_assignment ON attachment_loans (assignment_id);
