"""Stands in for herdr, Orca or Paseo: logs its arguments, and answers from a table beside it."""

import json
import os
import sys
from pathlib import Path

args, table = sys.argv[1:], Path(f"{sys.argv[0]}.answers")
with table.with_suffix(".calls").open("a") as calls:
    print(json.dumps({"args": args, "socket": os.environ.get("HERDR_SOCKET_PATH")}), file=calls)

answers = json.loads(table.read_text())
queue = next(queue for verb, queue in answers.items() if " ".join(args).startswith(verb))
# Answers are given in turn, and the last one stays.
answer = queue.pop(0) if len(queue) > 1 else queue[0]
table.write_text(json.dumps(answers))

print(answer.get("stdout", ""))
print(answer.get("stderr", ""), file=sys.stderr)
sys.exit(answer.get("exit", 0))
