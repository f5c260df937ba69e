"""What a property is good for, judged by its name and its values."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgcomplete.config import sensitive
from kgcomplete.data import terms
from kgcomplete.data.arrays import Ints, distinct
from kgcomplete.data.binning import MOST_EXACT
from kgcomplete.data.magnitudes import is_moment, magnitude
from kgcomplete.data.vocabulary import Vocabulary

_SAMPLE = 500  # Values: enough to tell their type.
ENOUGH = 20
"""With fewer values than this, that none repeats shows nothing."""
_NEARLY_ALL = 0.9  # Real columns have strays.
_LONG, _WORDY = 100, 4  # Characters and words, on average: beyond a name's.
_ID_WORDS = {"id", "ids", "uuid", "guid", "uid", "key", "code", "hash", "ref", "no", "zip", "url"}
_ID_WORDS |= {"uri", "sku", "phone", "fax", "postcode", "extension", "number", "checksum"}
_TIME_WORDS = {"date", "time", "datetime", "timestamp", "ts", "when", "day", "year", "season"}
_EVENTS = r"(created?|creation|updated?|modified|changed|edited|inserted|imported|ingested|loaded"
_EVENTS += r"|synced|sync|indexed|crawled|fetched|refreshed|processed|etl|seen)"
_BOOKKEEPING = re.compile(
    rf"((date|time|last|first|sys|row|record) )*{_EVENTS}( (at|on|ts|time|timestamp|date|utc|ms))*"
    r"|[cm]time"
)
_HOUSEKEEPING = re.compile(
    rf"(last )?{_EVENTS} (by|from|with)( .*)?|(etl|sync|ingest\w*)( .*)?"
    r"|(import|load|batch|run|job) (id|no|number|name|file|status)"
    r"|(row|record|lock|schema) version|rev|revision|etag|checksum|(content |row )?hash"
)

FREE_TEXT, IDENTIFIER, BOOKKEEPING = "free text", "an identifier", "a bookkeeping timestamp"
VARIED = "too varied to learn from"
SAME, NOT_LISTED = "the same on all, or nearly", "not listed in the settings"


@dataclass(frozen=True)
class Column:
    """
    Attributes:
        holders: How many statements or nodes have it.
        distinct: How many different values it has.
        flaw: Why it is left out by default; empty if it is not.
        is_ordered: Whether its values lie on a scale.
        is_text: Whether they are words, as a name is.
        is_contact: Whether they are email addresses or phone numbers.
        is_time: Whether they say when something happened.
        is_spelled: Whether they are texts, whole numbers or dates, which others may equal.
        is_code: Whether it is called like an identifier, or looks like one.
        is_list: Whether some holder has several values.
        is_unread: Whether its values are too big to be read whole.
    """

    holders: int
    distinct: int
    flaw: str = ""
    is_ordered: bool = False
    is_text: bool = False
    is_contact: bool = False
    is_time: bool = False
    is_spelled: bool = False
    is_code: bool = False
    is_list: bool = False
    is_unread: bool = False

    @property
    def is_varied(self) -> bool:
        """Whether most holders have a value of their own."""
        return self.distinct > self.holders / 2


def words_in(name: str) -> list[str]:
    return re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name).lower())


@lru_cache(2**16)
def is_bookkeeping(name: str) -> bool:
    """Whether it is called like the time of a load or an edit."""
    return bool(_BOOKKEEPING.fullmatch(" ".join(words_in(name))))


def is_housekeeping(name: str) -> bool:
    """Whether it is called like something that a loader or an application keeps for itself."""
    return name.startswith("_") or bool(_HOUSEKEEPING.fullmatch(" ".join(words_in(name))))


def judge(name: str, entities: Ints, holders: int, vocabulary: Vocabulary) -> Column:
    """`entities` has the value of every occurrence."""
    different = len(distinct(entities))
    if vocabulary.is_value[entities].mean() < 0.5:
        return Column(holders, different)
    sample = np.sort(entities)[:: 1 + len(entities) // _SAMPLE]
    values = [terms.plain(vocabulary.terms[entity]) for entity in sample]
    unread = Counter(terms.unread(value) for value in values if terms.unread(value))
    families = Counter(found[0] if (found := magnitude(value)) else "" for value in values)
    (family, count), named = families.most_common(1)[0], words_in(name)
    family = family if count >= _NEARLY_ALL * len(values) else ""
    texts = [value for value in values if isinstance(value, str) and not family]
    is_text = len(texts) > len(values) / 2

    is_code = bool(named) and named[-1] in _ID_WORDS and not is_moment(family)
    is_ordered = bool(family) and not is_code
    # A few digits in quotes are more often a code than an amount.
    is_ordered &= family != "number text" or different > MOST_EXACT
    is_varied = len(entities) >= ENOUGH and different > len(entities) / 2
    is_wordy = is_text and np.mean([len(text.split()) for text in texts]) >= _WORDY
    is_stamp = is_moment(family) or (family == "number" and np.abs(_numbers(values)).min() > 1e8)
    addresses = sum(sensitive.has_address(text) and " " not in text for text in texts)
    is_contact = addresses > len(values) / 2 or (
        sensitive.is_contact(name) and not isinstance(values[0], bool)
    )
    flaw = ""
    if is_unread := unread.total() > len(values) / 2:
        flaw = unread.most_common(1)[0][0]
    elif is_stamp and is_bookkeeping(name):
        flaw = BOOKKEEPING
    elif is_contact:
        flaw = sensitive.CONTACT
    elif is_text and (np.mean([len(text) for text in texts]) > _LONG or (is_varied and is_wordy)):
        flaw = FREE_TEXT
    elif is_varied and not is_ordered:
        flaw = IDENTIFIER if is_code or different == len(entities) else VARIED
    is_time = is_moment(family) or not _TIME_WORDS.isdisjoint(named)
    # Copies that differ only in when they were loaded or edited are one fact.
    is_time = "creat" in name.lower() if flaw == BOOKKEEPING else is_time
    is_text |= flaw == FREE_TEXT
    is_spelled = is_text or is_moment(family) or all(type(each) in (str, int) for each in values)
    is_code |= flaw == IDENTIFIER and all(text.isascii() and " " not in text for text in texts)
    sorts = is_ordered, is_text, is_contact, is_time, is_spelled, is_code
    return Column(holders, different, flaw, *sorts, len(entities) > holders, is_unread)


def _numbers(values: list[terms.Value]) -> list[float]:
    return [float(value) for value in values if isinstance(value, int | float)]
