"""Which properties hold a secret, a contact detail or a personal trait.

A secret is known by its name alone, since looking at its values would mean fetching them. Where a
name could be either, it is taken for a secret: the user is told, and can overrule that.
"""

import re
import unicodedata
from functools import lru_cache

CREDENTIAL, PERSONAL_ID = "a credential", "a national or financial id"
CONTACT = "a contact detail"

_NUMBER = "(number|num|no|nr|id)"
_STEMS = {
    CREDENTIAL: re.compile(
        "pass(word|wd|wrd|phrase|code|key|hash|wort)|kennwort|contrasena|motdepasse|wachtwoord"
        "|пароль|密码|密碼|密钥|ハスワート|credential|bcrypt|mnemonic|seedphrase|connectionstring"
        "|secret(?!ar|ion|ed|or|es|as|in|om|og|ag)|security(answer|code)|authorization(header|code)"
        "|(api|access|private|priv|ssh|signing|encryption|master|session|auth|licen[cs]e|hmac|aes"
        "|rsa|pgp|gpg|client|consumer|shared|recovery|subscription|app|stripe)key(?!word|board)"
        "|(api|access|auth|refresh|bearer|session|reset|csrf|xsrf|id|security|jwt)token"
        "|(recovery|backup|reset|verification|activation|auth|mfa|2fa|otp)code|(nt|lm|ntlm)hash$"
        "|pwd|token$|(database|db|jdbc)ur[il]$"
    ),
    PERSONAL_ID: re.compile(
        "socialsec|socialinsurance|nationalinsurance|nationalid|governmentid|govtid|passport"
        "|taxpayerid|taxidentification|drivers?licen[cs]e|drivinglicen[cs]e|aadhaa?r|personnummer"
        "|codicefiscale|steuerid|身份证|creditcard|debitcard|bankaccount|sortcode|cardverification"
        f"|(tax|nhs|medicare|voter|idcard|identitycard|insurance|routing){_NUMBER}+$"
        "|ssn$|^(personal)?id(entity|entification)?(number|no)$"
        "|(account|acct|card)(number|num|no$|nr$)|ccn(umber|um|o$)"
    ),
}
"""These count anywhere in a name, however it is split into words."""
_WHOSE = (
    "(user|client|admin|app|db|session|auth|customer|employee|person|patient|hashed|encrypted|enc)?"
)
_FORM = "(hash|hashed|digest|salt|enc|encrypted|plain|value|key|code|number|num|no|nr|last)"
_WORDS = {
    CREDENTIAL: re.compile(f"{_WHOSE}(pw|pswd?|creds?|otp|totp|jwt|senha|dsn){_FORM}?"),
    PERSONAL_ID: re.compile(
        f"{_WHOSE}(ssns?|ibans?|cvv|cvc|nino|itin|cpf|dni|curp|bsn|pesel|nric){_FORM}?"
    ),
}
"""These count as a word of a name."""
_LAST_WORDS = {
    CREDENTIAL: re.compile(
        f"{_WHOSE}(pass|token|pin|salt|cookie|bearer|auth|authorization){_FORM}?"
    ),
    PERSONAL_ID: re.compile(f"{_WHOSE}(tin|sin|nin|ein|pan|ni(?=n)){_FORM}?"),
}
"""These have other meanings, so they count only at the end: `reset_token`, not `token_count`."""
_CONTENT = re.compile("value|number|num|no|nr|key|code|hash")
"""On a label such as `ApiKey` or `Passport`, such a property holds the thing itself."""
_CONTACT = re.compile(
    r"(.* )?(e ?mail|mail|(tele|cell|mobile)?phone|tel|mobile|fax|msisdn)s?"
    r"( ?(address|addr|number|num|no|nr))?"
)
_PERSONAL = re.compile(
    r"health\w*|medic\w*|diagnos\w*|diseases?|illness\w*|disab\w*|symptoms?|allerg\w*|pregnan\w*"
    r"|diabet\w*|hiv|cancer|psychiatr\w*|mental|smok(er|es|ing)|blood|bmi|vaccin\w*|prescriptions?"
    r"|genetic|ethnic\w*|race|racial|caste|ancestry|skin|nationality|citizenship|immigra\w*"
    r"|religio\w*|faith|creed|denomination|muslim|jewish|christian|catholic|hindu|buddhist|atheist"
    r"|sex|gender|\w*sexual\w*|gay|lesbian|lgbt\w*|transgender|marital|politic\w*|party|union"
    r"|criminal|convict\w*|felon\w*|salar(y|ies)|pay|wages?|income|earnings|compensation|bonus"
    r"|remuneration|wealth|networth|worth|debts?|creditscore|fico"
)
"""These count as a word of a name, or as all of it."""
_ADDRESS = re.compile(r"\w@[\w-]{1,63}\.[^\W\d]")
_WHOLE_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}\.[^\W\d][\w.-]*")


def _words(name: str) -> list[str]:
    """`userAPIKey2` gives user, api, key. Accents are dropped."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", bare)
    return re.findall(r"2fa|[^\W\d_]+", spaced.casefold())


@lru_cache(2**16)
def secret_kind(name: str, owner: str = "") -> str:
    """What kind of secret a property holds, perhaps going by its label or type; empty if none."""
    words = _words(name)
    if not words or words[0] in ("is", "has") or name.startswith("kgc_"):
        return ""
    last = [word for word in words if not re.fullmatch(_FORM, word)][-1:]
    for kind in (CREDENTIAL, PERSONAL_ID):
        if (
            _STEMS[kind].search("".join(words))
            or any(map(_WORDS[kind].fullmatch, words))
            or any(map(_LAST_WORDS[kind].fullmatch, last))
        ):
            return kind
    is_plain_word = any(each.fullmatch(owner.casefold()) for each in _LAST_WORDS.values())
    if owner and is_content(name) and not is_plain_word:
        return secret_kind(f"{owner} {name}")
    return ""


def is_content(name: str) -> bool:
    """Whether only a property's owner tells what it holds."""
    return bool(_CONTENT.fullmatch(name.casefold()))


def is_contact(name: str) -> bool:
    return bool(_CONTACT.fullmatch(" ".join(_words(name))))


def is_personal(name: str) -> bool:
    """Whether a property or a label is named like a trait that nobody should guess of a person."""
    words = _words(name)
    return any(map(_PERSONAL.fullmatch, [*words, "".join(words)]))


def without_addresses(text: str) -> str:
    return _WHOLE_ADDRESS.sub(" ", text) if has_address(text) else text


def has_address(text: str) -> bool:
    """Whether there is an email address in a text."""
    return "@" in text and bool(_ADDRESS.search(text))
