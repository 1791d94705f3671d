"""What is true: rules, SQL and files, in plain synchronous code."""
