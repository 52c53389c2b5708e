"""The prevention programme in the window: calls, referrals, letters and the manager's report."""
