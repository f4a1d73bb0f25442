COUNT = {"type": "object", "required": ["count"], "properties": {"count": {"type": "integer"}}}


def ask_sender(user, task, question="Which branch?"):
    return user.post("/api/v1/tools/ask", id=task, question=question)["task"]


def events(user):
    return [(item["type"], item["message"]) for item in user.news()]


def status_of(user, task):
    return user.get(f"/tasks/{task}")["status"]
