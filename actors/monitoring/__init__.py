"""What a running host tells about itself: activity, counters and errors."""
