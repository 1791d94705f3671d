"""The Bot Inbox: Admissions, Wake Policy and Delivery Policy."""
