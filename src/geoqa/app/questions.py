"""Questions as clients send them, alone or in bulk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError
from geoqa.qa.dialogue import REMEMBERED, Context

Fragment = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]
Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS)]], Field(max_length=REMEMBERED)]


class ContextBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    before: Fragment = ""
    after: Fragment = ""
    subjects: Names = []
    earlier: Names = []
    answers: Names = []
    choices: Names = []


class AskBody(BaseModel):
    question: str
    context: ContextBody | None = None

    def remembered(self) -> Context | None:
        return Context(**self.context.model_dump()) if self.context else None


@dataclass(frozen=True)
class Rejection:
    """Stands in bulk work for the reply to a question that would get 413 or 422 alone."""

    detail: str
    status: Literal["invalid"] = "invalid"


def parse[Body: BaseModel](model: type[Body], given: object) -> Body:
    """From JSON if `given` is bytes."""
    try:
        if isinstance(given, bytes):
            return model.model_validate_json(given.removeprefix(b"\xef\xbb\xbf"))
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(causes(error.errors())) from None


def causes(errors: Sequence[Mapping[str, Any]]) -> str:
    """Without the input that FastAPI would echo, which may be huge or not even encodable."""
    return "; ".join(f"{'.'.join(map(str, each['loc']))[:80] or 'body'}: {each['msg']}" for each in errors[:5])
