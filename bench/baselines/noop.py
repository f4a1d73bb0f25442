"""A FastAPI route that parses a small body and does nothing."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Body(BaseModel):
    to: str
    message: str


@app.post("/noop")
async def noop(body: Body) -> dict[str, bool]:
    return {"ok": True}
