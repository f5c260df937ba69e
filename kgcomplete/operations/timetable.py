"""When a cron expression is due, in a time zone, by the rules of Debian's cron."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
lazy from tzlocal import get_localzone_name

from kgcomplete.errors import InputError, require_known

_NAMED = {"@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_NAMED |= dict.fromkeys(("@daily", "@midnight"), "0 0 * * *")
_NAMED |= dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *")


@dataclass(frozen=True)
class Timetable:
    cron: str
    timezone: str

    @classmethod
    def checked(cls, cron: str, timezone: str | None) -> Self:
        """With no zone, the machine's."""
        try:
            timezone = timezone or get_localzone_name() or "UTC"
        except LookupError, ValueError:
            raise InputError("This machine's time zone has no name. Give --timezone.") from None
        require_known([timezone], available_timezones(), "There is no time zone")
        timetable = cls(_NAMED.get(cron.strip(), cron), timezone)
        try:
            timetable.after(datetime.now(UTC))
        except CronSimError as error:
            raise InputError(
                f"{cron!r} is not a cron expression such as '30 2 * * *': {str(error).lower()}."
            ) from None
        except StopIteration:
            raise InputError(f"The cron expression {cron!r} is never due.") from None
        return timetable

    def after(self, moment: datetime) -> datetime:
        """In UTC, where the hour that a zone repeats in autumn compares as it should."""
        dues = CronSim(self.cron, moment.astimezone(ZoneInfo(self.timezone)))
        return next(due for each in dues if (due := each.astimezone(UTC)) > moment)
