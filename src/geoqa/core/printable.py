"""Users' text, made safe for a terminal, a log or a file of lines."""


def blanked(text: str, stand_in: str = " ") -> str:
    """Without tabs, line ends and control codes, which would start a line of their own or move a cursor."""
    return text if text.isprintable() else "".join(char if char.isprintable() else stand_in for char in text)
