"""The ceiling: a FastAPI route that returns a constant ten-item list."""

from fastapi import FastAPI

app = FastAPI()
ITEMS = [{"item_id": str(n), "score": 0.5 / (n + 1)} for n in range(10)]


@app.get("/users/{user_id}/recommendations")
async def recommendations(user_id: str, k: int = 10):
    return {"user_id": user_id, "items": ITEMS}


@app.get("/ready")
async def ready():
    return {}
