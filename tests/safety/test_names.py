"""Which names are taken for secrets. Needs no database."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgcomplete import Relation, Settings
from kgcomplete.config.privacy import Privacy
from kgcomplete.config.sensitive import is_contact, secret_kind
from kgcomplete.io import sources
from kgcomplete.pipeline import steps

SECRETS = """password, pwd hash, client secret, api key, access token, refresh token, token,
private key, passphrase, user pw, db pass, otp secret, pin, pin code, password salt, session cookie,
aws secret access key, ssn, ssn last 4, social security number, national id, passport no, tax id,
nhs no, drivers license, iban, credit card, card number, cvv, bank account, account number,
routing number, tax id number, github token, old pwd, emp ssn, database url,
passwort, contraseña, пароль, 密码, パスワード"""
HARMLESS = """name, passenger, passes, compass, secretary, secretion, token count, max tokens,
keyword, key, id, class name, business name, opinion, spin, taliban, author, country code, tax rate,
account id, card type, is secret, pin count, session id, postcode, tinker, panel, attack id"""
SPELLINGS = [
    "_".join,
    "-".join,
    lambda words: "_".join(words).upper(),
    lambda words: words[0] + "".join(word.title() for word in words[1:]),
    lambda words: "".join(word.title() for word in words),
    "".join,
]


@pytest.mark.parametrize("names, is_secret", [(SECRETS, True), (HARMLESS, False)], ids=range(2))
def test_a_name_is_judged_whatever_its_spelling(names, is_secret):
    spelled = {spell(name.split()) for name in names.split(",") for spell in SPELLINGS}
    wrong = {name for name in spelled if bool(secret_kind(name)) != is_secret}
    assert wrong <= {"issecret"}


@given(st.sampled_from(SECRETS.split(",")), st.sampled_from(["old", "user", "primary", "stripe"]))
def test_a_secret_stays_one_with_a_word_before_it(name, before):
    assert all(secret_kind(spell([before, *name.split()])) for spell in SPELLINGS[:-1])


def test_a_label_can_make_a_plain_property_a_secret():
    secret = [("value", "ApiKey"), ("number", "Passport"), ("number", "Account"), ("key", "Secret")]
    plain = [("value", "Token"), ("number", "Order"), ("name", "ApiKey"), ("key", "Setting")]
    assert all(secret_kind(*pair) for pair in secret)
    assert not any(secret_kind(*pair) for pair in plain)


def test_contact_details():
    assert all(map(is_contact, ["email", "E-Mail", "work_email", "phoneNo", "mobile", "fax"]))
    assert not any(map(is_contact, ["email_count", "hotel", "mailbox_size", "name"]))


def test_only_a_stricter_privacy_forbids_what_was_stored():
    plain, strict = Privacy(), Privacy(excluded=frozenset({"pay"}))
    lax = Privacy(named=frozenset({("P", "pin")}))
    assert strict.forbids(plain.stamp, False)
    assert plain.forbids(lax.stamp, False)
    assert plain.forbids(None, True)
    assert not any([plain.forbids(strict.stamp, True), plain.forbids(None, False)])


def test_a_secret_column_of_a_file_is_dropped_unless_named():
    rows = [{"head": n, "relation": "r", "tail": n + 1, "pin": f"p{n % 3}"} for n in range(40)]
    read = sources.read(pd.DataFrame(rows), None, "Entity", {})
    bare = steps.shaped(read, Settings())
    assert (bare.vocabulary.predicates, "p1" in bare.vocabulary.names) == (["r"], False)
    assert "r.pin (a credential)" in bare.remarks[0]
    named = steps.shaped(read, Settings(types={"r": Relation(qualifiers=["pin"])}))
    assert named.vocabulary.predicates == ["pin", "r"]
