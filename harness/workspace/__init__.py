"""The files within a Session's Reach: opening, reading, changing and searching them."""
