"""Why a patient has the figure that is shown."""
