"""What a tool is, and which tools a Session has. The tools themselves are in `actors.tools`."""
