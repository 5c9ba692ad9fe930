"""A fast model's look at a diff. All that it can do is add findings."""

import re

from shippies.errors import Rejected
from shippies.tree import Finding
from subagents.excerpts import fenced
from subagents.job import Job
from subagents.model import Call, Models
from subagents.soul import prompt

KIND = "review"
PROBLEM = re.compile(r"^[-*\d. \t`]{0,20}([^\s`:]++):(\d{1,9})[-\d`*]*:\s*(\S.*)", re.MULTILINE)
APPROVAL = re.compile(r"^[^\w\n]*+OK[^\w\n]*+$", re.MULTILINE)
MOST_FINDINGS = 10


async def review(job: Job, diff: str, call: Call, models: Models) -> list[Finding]:
    request = f"Task: {job.step.prompt.strip()}\n\n{fenced(diff, 'diff')}"
    messages = [
        {"role": "system", "content": prompt("reviewer")},
        {"role": "user", "content": request},
    ]
    try:
        reply = await models.ask(call, messages, cap=1024)
    except Rejected as error:
        return [Finding(KIND, f"the diff of {job.group} was not reviewed: {error}")]
    found = [
        Finding(KIND, f"a model's review says: {text[:300]}", path, int(line))
        for path, line, text in PROBLEM.findall(reply.text)
    ]
    if found or APPROVAL.search(reply.text):
        return found[:MOST_FINDINGS]
    # What is not a clear approval must not pass for one.
    said = " ".join(reply.text.split())[:300] or "nothing"
    return [Finding(KIND, f"a model's review of {job.group} says: {said}")]
