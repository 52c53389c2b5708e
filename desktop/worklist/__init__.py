"""The Worklist screen: many patients, ranked by who needs attention first."""
