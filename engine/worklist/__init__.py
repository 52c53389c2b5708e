"""Many patients as work to be done: who comes first, the cases to expect, and what drives them."""
