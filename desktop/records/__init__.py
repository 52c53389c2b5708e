"""The screens of the patient records: set-up, sign-in, search, history, accounts, audit and backup."""
