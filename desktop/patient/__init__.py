"""The Patient screen: the form, its live answer and the tabs under it."""
