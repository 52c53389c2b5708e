"""How a follow-up can be closed."""

from enum import StrEnum


class FollowUp(StrEnum):
    CONTACTED = "contacted"
    BOOKED = "booked"
    DECLINED = "declined"
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not_confirmed"

    @property
    def resolves(self) -> bool:
        """Whether it settles a result in the diabetes range. A call or a booking does not."""
        return self in (FollowUp.CONFIRMED, FollowUp.NOT_CONFIRMED)


NO_FOLLOW_UP = -1
