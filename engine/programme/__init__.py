"""Running a prevention programme: recall, referral, letters, progress and the manager's measures."""
