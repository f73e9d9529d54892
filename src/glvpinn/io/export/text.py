"""Users' names in XML."""

import re

FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_text(name: str) -> str:
    """XML has no way to write most control characters, even escaped."""
    return FORBIDDEN.sub("\ufffd", name)
