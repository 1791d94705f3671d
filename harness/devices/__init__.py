"""What a bot's browser and its computer share: approval, the audit trail, and handing back."""
