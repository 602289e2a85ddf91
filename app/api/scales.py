"""A request's ratings on the site's scale, with errors that give the row."""

from app.api.errors import InvalidFields
from app.domain.errors import InvalidInput
from app.domain.scale import Scale


def thousandths_on(scale: Scale, ratings: list[float], *place: str | int | None) -> list[int]:
    """Refuses the first rating that is off the scale. None in `place` stands for its row."""
    values = []
    try:
        for rating in ratings:
            values.append(scale.thousandths(rating))
    except InvalidInput as error:
        location = [len(values) if step is None else step for step in place]
        raise InvalidFields.at([*location, "rating"], str(error)) from None
    return values
