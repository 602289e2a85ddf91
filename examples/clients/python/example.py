"""Rates an item and reads a list, with a client generated from the OpenAPI document."""

import os
import sys

import httpx
from slopeone_client import AuthenticatedClient
from slopeone_client.api.lists import get_recommendations
from slopeone_client.api.ratings import post_ratings
from slopeone_client.models import Error, NewRating


def checked[T](answer: T | Error | None) -> T:
    if answer is None or isinstance(answer, Error):
        sys.exit(f"slopeone answered: {answer}")
    return answer


url, key = sys.argv[1], os.environ["SLOPEONE_API_KEY"]
with AuthenticatedClient(url, key, timeout=httpx.Timeout(10)) as client:
    rating = NewRating(user_id="python/1", item_id="acoustic-guitar", rating=5)
    written = checked(post_ratings.sync(client=client, body=rating))

    page = get_recommendations.sync("python/1", client=client, k=3, min_position=written.position)
    for entry in checked(page).items:
        print(f"{entry.title}: {entry.predicted_rating:.1f}")

    # Errors are typed too: `detail` is a sentence, or a list of the fields that are wrong.
    rating.rating = 11
    refusal = post_ratings.sync(client=client, body=rating)
    if isinstance(refusal, Error) and isinstance(refusal.detail, list):
        for problem in refusal.detail:
            print(f"Refused {'.'.join(map(str, problem.loc))}: {problem.msg}")
