"""What a graph holds and what is made of it: the result that `init` shows and `sync` acts on."""

from dataclasses import dataclass, field

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import Privacy
from kgcomplete.data.contents import Sort
from kgcomplete.data.schema import Reification
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.schema.columns import Column


@dataclass
class Finding:
    """
    Attributes:
        count: Its nodes or relationships.
        used: The properties that inform the model, or are qualifiers.
        ordered: Those of them that lie on a scale.
        left_out: Why each other property is not used in any way.
        texts: The properties that are read as text, which may be among the `used` too.
        worded: Those of them that hold words. The others hold codes, to be matched.
        vectors: The properties whose vectors are used.
        suggested: The properties whose missing values may be suggested.
        is_events: Whether its statements repeat between the same nodes, at different times.
    """

    count: int
    used: list[str] = field(default_factory=list)
    ordered: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    worded: list[str] = field(default_factory=list)
    vectors: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    name: str | None = None
    identity: list[str] = field(default_factory=list)
    reification: Reification | None = None
    suggested: list[str] = field(default_factory=list)
    is_events: bool = False

    def add(self, name: str, column: Column, flaw: str) -> None:
        if flaw:
            self.left_out[name] = flaw
        else:
            self.used.append(name)
            self.ordered += [name] * column.is_ordered

    def use_text(self, name: str, column: Column) -> None:
        self.texts.append(name)
        self.worded += [name] * (column.is_text and not column.is_code)
        self.left_out.pop(name, None)

    def sort_of(self, name: str) -> Sort:
        return "name" if name == self.name else "words" if name in self.worded else "code"

    def use_vector(self, name: str) -> None:
        self.vectors += [name] * (name not in self.vectors)
        self.left_out.pop(name, None)


@dataclass
class Survey:
    """
    Attributes:
        left_out: Whole labels and types, each with its reason.
        secrets: The kind of each secret that was not read, by `Owner.property`.
        remarks: Sentences on those, and on what else a reader must not miss.
        advice: Whether a sentence encoder would help, and how long it would take.
    """

    labels: dict[str, Finding] = field(default_factory=dict)
    types: dict[str, Finding] = field(default_factory=dict)
    statements: dict[str, Finding] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    advice: str = ""

    def omissions(self) -> list[str]:
        """All that is not used, in words."""
        lines = [f"{what} ({why})" for what, why in self.left_out.items()]
        for group in (self.labels, self.types, self.statements):
            for owner, finding in group.items():
                lines += [
                    f"{owner}.{name} ({why})" for name, why in sorted(finding.left_out.items())
                ]
        return lines


def privacy_remarks(source: SourceGraph, survey: Survey, privacy: Privacy) -> list[str]:
    """Which secrets and contact details were passed over."""
    said = []
    if survey.secrets:
        listed = ", ".join(f"{what} ({why})" for what, why in survey.secrets.items())
        said.append(f"Never read: {listed}. To use one, name it in kgcomplete.toml.")
    if named := [f"{o}.{key}" for o, key in sorted(privacy.named) if sensitive.secret_kind(key, o)]:
        said.append(f"Secrets that are read, because the settings name them: {', '.join(named)}.")
    for label, finding in survey.labels.items():
        contacts = [name for name, why in finding.left_out.items() if why == sensitive.CONTACT]
        if contacts and not finding.name:
            said.append(
                f"{label} nodes have no name, and are not shown by {contacts[0]}, a contact "
                "detail. To show it, make it their name in kgcomplete.toml."
            )
    return said + source.remarks
