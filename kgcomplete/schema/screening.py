"""Telling the user which secrets and contact details were passed over."""

from kgcomplete.config import sensitive
from kgcomplete.config.privacy import Privacy
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.schema.survey import Survey


def remarks(raw: SourceGraph, survey: Survey, privacy: Privacy) -> list[str]:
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
    return said + raw.remarks
